package api

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/hookline-dev/hookline/wire"
)

// The parts of an OpenAPI 3.1 document that Hookline uses.
type (
	document struct {
		OpenAPI    string                          `json:"openapi"`
		Info       map[string]string               `json:"info"`
		Security   []map[string][]string           `json:"security"`
		Paths      map[string]map[string]operation `json:"paths"`
		Components components                      `json:"components"`
	}
	components struct {
		Schemas         schemas                      `json:"schemas"`
		SecuritySchemes map[string]map[string]string `json:"securitySchemes"`
	}
	operation struct {
		ID          string             `json:"operationId"`
		Summary     string             `json:"summary"`
		Description string             `json:"description"`
		Tags        []string           `json:"tags"`
		Parameters  []parameter        `json:"parameters,omitempty"`
		RequestBody *content           `json:"requestBody,omitzero"`
		Responses   map[string]content `json:"responses"`
	}
	parameter struct {
		Name        string  `json:"name"`
		In          string  `json:"in"`
		Description string  `json:"description,omitzero"`
		Required    bool    `json:"required,omitzero"`
		Schema      *schema `json:"schema"`
	}
	content struct {
		Description string                        `json:"description,omitzero"`
		Required    bool                          `json:"required,omitzero"`
		Content     map[string]map[string]*schema `json:"content"`
	}
)

// OpenAPI describes every route that has been added, from its handler's own types.
func (a *API) OpenAPI() ([]byte, error) {
	doc := document{
		OpenAPI:  "3.1.0",
		Info:     map[string]string{"title": "Hookline", "version": "1", "description": "Publish events, and manage the endpoints that receive them as webhooks."},
		Security: []map[string][]string{{"key": {}}},
		Paths:    map[string]map[string]operation{},
		Components: components{
			Schemas: schemas{}, SecuritySchemes: map[string]map[string]string{"key": {"type": "http", "scheme": "bearer"}},
		},
	}
	for _, r := range a.routes {
		method, path, _ := strings.Cut(r.Pattern, " ")
		if doc.Paths[path] == nil {
			doc.Paths[path] = map[string]operation{}
		}
		doc.Paths[path][strings.ToLower(method)] = r.describe(doc.Components.Schemas)
	}
	text, err := json.Marshal(doc, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(text, '\n'), err
}

var accessNotes = map[Access]struct{ tag, note string }{
	InWorkspace:  {"Workspace", "Takes a workspace key, or the admin or gateway key with Hookline-Workspace."},
	ForAdmin:     {"Operator", "Takes the admin key."},
	ForPublisher: {"Publishing", "Takes the admin key or a publish key."},
	ForLinks:     {"Operator", "Takes the admin key or a gateway key."},
}

func (r route) describe(known schemas) operation {
	body := func(description string, t reflect.Type) content {
		return content{Description: description, Content: map[string]map[string]*schema{"application/json": {"schema": known.of(t)}}}
	}
	op := operation{
		ID: r.ID, Summary: r.Summary, Description: accessNotes[r.Access].note, Tags: []string{accessNotes[r.Access].tag},
		Parameters: r.parameters(known),
		Responses: map[string]content{
			strconv.Itoa(r.Status): body("Success.", r.answer),
			"default":              body("An error.", reflect.TypeFor[wire.ErrorAnswer]()),
		},
	}
	if r.Door != Native {
		op.Tags = []string{string(r.Door.Name)}
	}
	if r.body != reflect.TypeFor[None]() {
		op.RequestBody = new(body("", r.body))
		op.RequestBody.Required = r.Access == ForPublisher
	}
	return op
}

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

func (r route) parameters(known schemas) (list []parameter) {
	text := known.of(reflect.TypeFor[string]())
	for _, match := range pathParameter.FindAllStringSubmatch(r.Pattern, -1) {
		list = append(list, parameter{Name: match[1], In: "path", Required: true, Schema: text})
	}
	for _, field := range queryFields(r.query) {
		value := known.ofField(field)
		list = append(list, parameter{Name: field.Tag.Get("query"), In: "query", Description: value.Description, Schema: value})
		value.Description = ""
	}
	header := func(wanted bool, name, description string) {
		if wanted {
			list = append(list, parameter{Name: name, In: "header", Description: description, Schema: text})
		}
	}
	header(r.Access == InWorkspace || strings.Contains(r.Pattern, " /v1/events"), wire.HeaderWorkspace, "The workspace that an operator's key acts on.")
	header(r.Access == InWorkspace || r.Access == ForLinks, wire.HeaderUser, "With the admin or gateway key: act with this member's rights and no others.")
	header(r.Door.Idempotent && (strings.HasPrefix(r.Pattern, "POST") || strings.HasPrefix(r.Pattern, "PATCH")), wire.HeaderIdempotencyKey,
		"For 24 hours, a repeat with this key gets the first answer.")
	return list
}
