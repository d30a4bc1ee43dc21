package strictjson

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/hookline-dev/hookline/wire"
)

// reason finishes a sentence that starts with a field's name.
type reason string

func (r reason) Error() string { return string(r) }

const repeated reason = "is given twice: give it once"

const maxShown = 100 // characters of a name that an error repeats

func invalid(field, message string) *wire.Error {
	return &wire.Error{Code: wire.InvalidRequest, Message: message, Details: wire.ErrorDetails{Field: field}}
}

func refuse(field string, why error) *wire.Error {
	field = fmt.Sprintf("%.*s", maxShown, field)
	return invalid(field, subject(field)+" "+why.Error())
}

func subject(field string) string { return cmp.Or(field, "the body") }

func fieldAt(pointer jsontext.Pointer) string {
	return strings.Join(slices.Collect(pointer.Tokens()), ".")
}

// explain puts a decoder's error in the words of the API.
func explain(err error) *wire.Error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return explainSyntax(syntax)
	}
	meaning, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return invalid("", "the body is not valid JSON: send one JSON object")
	}
	field := fieldAt(meaning.JSONPointer)
	switch {
	case errors.Is(meaning.Err, json.ErrUnknownName):
		return refuse(field, unknown(meaning.GoType))
	case meaning.Err == nil || isNumber(meaning.GoType):
		return refuse(field, reason("must be "+describe(meaning.GoType)))
	default:
		return refuse(field, meaning.Err)
	}
}

func explainSyntax(err *jsontext.SyntacticError) *wire.Error {
	field := fieldAt(err.JSONPointer)
	if errors.Is(err.Err, jsontext.ErrDuplicateName) {
		return refuse(field, repeated)
	}
	if strings.Count(string(err.JSONPointer), "/") > wire.MaxNesting {
		return nestingError("")
	}
	cause := err.Err.Error()
	if errors.Is(err.Err, io.ErrUnexpectedEOF) {
		cause = "it ends too early"
	}
	return refuse(field, fmt.Errorf("is not valid JSON at byte %d (%s): check quotes, commas and brackets", err.ByteOffset, cause))
}

func unknown(object reflect.Type) reason {
	var names []string
	for _, field := range reflect.VisibleFields(object) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return "is not a known field: this call takes none"
	}
	return reason("is not a known field: use " + strings.Join(names, ", "))
}

func isNumber(t reflect.Type) bool {
	return t != nil && (t.Kind() == reflect.Int || t.Kind() == reflect.Float64)
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice, reflect.Array:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "a JSON object"
	default:
		return "a string"
	}
}
