package strictjson

import (
	"errors"
	"strings"
	"testing"

	"github.com/hookline-dev/hookline/wire"
)

func wantRefusal(t *testing.T, text string, err error, field, words string) {
	t.Helper()
	refusal, ok := errors.AsType[*wire.Error](err)
	if !ok || refusal.Code != wire.InvalidRequest || refusal.Details.Field != field || !strings.Contains(refusal.Message, words) {
		t.Errorf("%.80s: got %#v, want %q about the field %q", text, err, words, field)
	}
}

func nest(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }

func TestARefusalNamesTheFieldAndTheFix(t *testing.T) {
	for _, c := range [][3]string{
		{`{"URL":"a"}`, "URL", "is not a known field: use url, description"},
		{`{"auth":{"token":"a"}}`, "auth.token", "use type, tokenUrl"},
		{`{"url":"a","\u0075rl":"b"}`, "url", "given twice"},
		{`{"metadata":{"a":"1","a":"2"}}`, "metadata.a", "given twice"},
		{`{"metadata":{"a":1}}`, "metadata.a", "must be a string"},
		{`{"metadata":[]}`, "metadata", "must be a JSON object"},
		{`{"headers":{"X-A":null}}`, "headers", `gives "X-A" a null`},
		{`{"events":["a",1]}`, "events.1", "must be a string"},
		{`{"paused":"true"}`, "paused", "true or false"},
		{`{"paused":null}`, "paused", "cannot be null"},
		{`{"rateLimit":1e999}`, "rateLimit", "must be a number"},
		{`{"maxInFlight":99999999999999999999}`, "maxInFlight", "whole number"},
		{`{"url":"a"`, "", "ends too early"},
		{`{} {}`, "", "at byte 3"},
		{`[]`, "", "must be a JSON object"},
		{"{\"url\":\"\xc3\"}", "", "UTF-8"},
		{`{"events":` + nest(wire.MaxNesting) + `}`, "", "128 levels"},
		{`{"` + strings.Repeat("é", 5000) + `":1}`, strings.Repeat("é", maxShown), "not a known field"},
	} {
		wantRefusal(t, c[0], Decode([]byte(c[0]), new(wire.EndpointFields)), c[1], c[2])
	}
}

func TestAbsentNullAndEmptyAreToldApart(t *testing.T) {
	var got wire.EndpointFields
	if err := Decode([]byte("\uFEFF"+`{"events":null,"profileIds":[],"metadata":null,"headers":{},"description":""}`), &got); err != nil {
		t.Fatal(err)
	}
	if got.URL.Set || !got.Description.Set || !got.Events.Set || got.Events.Value != nil || got.ProfileIDs.Value == nil ||
		!got.Metadata.Set || got.Metadata.Value != nil || got.Headers.Value == nil {
		t.Errorf("got %+v", got)
	}
}

func TestNoBodyIsAnEmptyObjectButNeverAnEmptyDocument(t *testing.T) {
	for _, text := range []string{"", "\r\n", "\uFEFF"} {
		if err := Body([]byte(text), new(wire.Rotation)); err != nil {
			t.Errorf("%q: %v", text, err)
		}
		wantRefusal(t, text, Body([]byte(text), new(wire.Policy)), "", "JSON object")
		wantRefusal(t, text+"null", Body([]byte(text+"null"), new(wire.Rotation)), "", "JSON object")
	}
}

func TestBracketsInStringsAreNotNesting(t *testing.T) {
	brackets := strings.Repeat("[", 200)
	for text, want := range map[string]bool{
		`"` + brackets + `"`: false, `"\"` + brackets + `"`: false, `["\\",` + nest(128) + `]`: true,
		"[" + strings.Repeat("[],", 200) + "[]]": false, nest(128): false, nest(129): true,
	} {
		if tooDeep([]byte(text)) != want {
			t.Errorf("%.20s: want %v", text, want)
		}
	}
}
