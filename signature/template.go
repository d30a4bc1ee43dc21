package signature

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	slotID        = "{id}"
	slotTimestamp = "{timestamp}"
	slotBody      = "{body}"
	slotSignature = "{signature}"
)

var slotPattern = regexp.MustCompile(`\{\s*\w+\s*\}`)

// A template is a scheme's text cut into parts, each a slot or the plain text between two.
type template []string

func parse(text string) template {
	var parts template
	end := 0
	for _, at := range slotPattern.FindAllStringIndex(text, -1) {
		parts = append(parts, text[end:at[0]], text[at[0]:at[1]])
		end = at[1]
	}
	return slices.DeleteFunc(append(parts, text[end:]), func(part string) bool { return part == "" })
}

// check demands the required slot, if there is one, and allows each slot once.
func (t template) check(field, required string, optional ...string) error {
	allowed := optional
	if required != "" {
		allowed = append(allowed, required)
	}
	for i, part := range t {
		switch {
		case !slotPattern.MatchString(part):
		case !slices.Contains(allowed, part):
			return fmt.Errorf("%s: %s has no meaning here; use %s", field, part, strings.Join(allowed, ", "))
		case slices.Contains(t[:i], part):
			return fmt.Errorf("%s: %s appears twice; keep one", field, part)
		}
	}
	if required != "" && !slices.Contains(t, required) {
		return fmt.Errorf("%s: %s is missing; add it", field, required)
	}
	return nil
}

// slots holds what a template's slots stand for in one message.
type slots struct {
	id                         string
	timestamp, body, signature []byte
}

func (t template) append(dst []byte, s *slots) []byte {
	for _, part := range t {
		switch part {
		case slotID:
			dst = append(dst, s.id...)
		case slotTimestamp:
			dst = append(dst, s.timestamp...)
		case slotSignature:
			dst = append(dst, s.signature...)
		default:
			dst = append(dst, part...)
		}
	}
	return dst
}

// pattern is the regular expression that reads back what the template wrote.
func (t template) pattern(signature string) string {
	var b strings.Builder
	for _, part := range t {
		switch part {
		case slotTimestamp:
			b.WriteString(`(?P<timestamp>[0-9]+)`)
		case slotSignature:
			b.WriteString(`(?P<signature>` + signature + `)`)
		default:
			b.WriteString(regexp.QuoteMeta(part))
		}
	}
	return b.String()
}
