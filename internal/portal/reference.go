package portal

import (
	"cmp"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
)

// The parts of an OpenAPI document that the reference shows.
type (
	specification struct {
		Info       struct{ Title, Description string }
		Paths      map[string]map[string]operation
		Components struct{ Schemas map[string]*schema }
	}
	operation struct {
		OperationID, Summary, Description string
		Tags                              []string
		Parameters                        []parameter
		RequestBody                       *content
		Responses                         map[string]content

		Method, Path string `json:"-"`
	}
	parameter struct {
		Name, In, Description string
		Required              bool
		Schema                *schema
	}
	content struct {
		Description string
		Content     map[string]struct{ Schema *schema }
	}
	schema struct {
		Ref                         string `json:"$ref"`
		Type, Format, Description   string
		Enum, Required              []string
		AnyOf                       []*schema
		Items, AdditionalProperties *schema
		Properties                  map[string]*schema
	}
)

type referencePage struct {
	specification
	Groups []group
}

type group struct {
	Name       string
	Operations []operation
}

// Reference gives the handler of /docs: an OpenAPI document as one page, with no script.
func Reference(spec []byte) http.Handler {
	html := sync.OnceValue(func() []byte {
		var page referencePage
		if err := json.Unmarshal(spec, &page.specification, json.MatchCaseInsensitiveNames(true)); err != nil {
			panic(err) // the server wrote it
		}
		page.Groups = page.groups()
		return render("reference", page)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		setHeaders(w, "", "'none'")
		_, _ = w.Write(html())
	})
}

func (s specification) groups() (groups []group) {
	tagged := map[string][]operation{}
	for _, address := range slices.Sorted(maps.Keys(s.Paths)) {
		for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodGet, http.MethodPatch, http.MethodDelete} {
			if op, ok := s.Paths[address][strings.ToLower(method)]; ok {
				op.Method, op.Path = method, address
				tagged[op.Tags[0]] = append(tagged[op.Tags[0]], op)
			}
		}
	}
	// A newcomer needs these first.
	for _, name := range append([]string{"Publishing", "Workspace"}, slices.Sorted(maps.Keys(tagged))...) {
		if operations := tagged[name]; operations != nil {
			groups = append(groups, group{name, operations})
			delete(tagged, name)
		}
	}
	return groups
}

// Schema gives the schema of a JSON body.
func (c content) Schema() *schema { return c.Content["application/json"].Schema }

// Resolve gives the schema that s refers to, or s.
func (p referencePage) Resolve(s *schema) *schema { return cmp.Or(p.Components.Schemas[s.Name()], s) }

// Name gives the name of the schema that s refers to, or "".
func (s *schema) Name() string {
	_, name := path.Split(s.Ref)
	return name
}

// Fields names the properties, the required ones first.
func (s *schema) Fields() []string {
	return slices.Concat(s.Required, slices.DeleteFunc(slices.Sorted(maps.Keys(s.Properties)), s.Requires))
}

// Requires reports whether a property is always there.
func (s *schema) Requires(name string) bool { return slices.Contains(s.Required, name) }
