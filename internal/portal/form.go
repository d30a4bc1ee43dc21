package portal

import (
	"math"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

const maxForm = 1 << 20

func readForm(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	if err := r.ParseForm(); err != nil {
		return webhook.Refuse(wire.InvalidRequest, "the form cannot be read: %v", err)
	}
	for field, values := range r.Form {
		if !utf8.ValidString(strings.Join(values, " ")) {
			return webhook.Invalid(field, "is not UTF-8 text: type it again")
		}
	}
	return nil
}

// tidy drops what browsers and pasting add to text.
func tidy(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) }

func (v *visit) text(field string) string { return tidy(v.Form.Get(field)) }

func (v *visit) checked(field string) bool { return v.Form.Has(field) }

func (v *visit) differs(field, old string) bool { return v.text(field) != tidy(old) }

// optional gives nil for an empty field.
func (v *visit) optional(field string) *string {
	if text := v.text(field); text != "" {
		return &text
	}
	return nil
}

// list joins ticked boxes and typed names. It gives nil for none.
func (v *visit) list(field string) (names []string) {
	for _, value := range v.Form[field] {
		names = append(names, strings.FieldsFunc(value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })...)
	}
	return names
}

// number gives null for an empty field.
func number[T int | float64](v *visit, field, kind string, parse func(string) (T, error)) (wire.Optional[*T], error) {
	text := v.text(field)
	if text == "" {
		return wire.Some[*T](nil), nil
	}
	n, err := parse(text)
	if err != nil || math.IsNaN(float64(n)) { // which would pass every check of range
		return wire.Optional[*T]{}, webhook.Invalid(field, "must be %s, or empty", kind)
	}
	return wire.Some(&n), nil
}

// pairs reads a name and a value from each line. Its errors quote no line, which may hold a credential.
func (v *visit) pairs(field, separator string) (out wire.Optional[map[string]string], err error) {
	pairs := map[string]string{}
	for i, line := range strings.Split(v.Form.Get(field), "\n") {
		name, value, ok := strings.Cut(line, separator)
		name = strings.TrimSpace(name)
		switch _, repeated := pairs[name]; {
		case !ok && name == "":
		case !ok:
			return out, webhook.Invalid(field, "has no %q in line %d: write a name, %[1]q and a value", separator, i+1)
		case repeated:
			return out, webhook.Invalid(field, "repeats a name in line %d: give each once", i+1)
		default:
			pairs[name] = strings.TrimSpace(value)
		}
	}
	return wire.Some(pairs), nil
}

// period reads since and until, which the script sends in UTC.
func (v *visit) period() (p wire.Period, err error) {
	for field, target := range map[string]*wire.Time{"since": &p.Since, "until": &p.Until} {
		if text := v.text(field); text != "" {
			if target.Time, err = time.Parse(time.RFC3339, text); err != nil {
				return p, webhook.Invalid(field, "must be a date and a time")
			}
		}
	}
	return p, nil
}
