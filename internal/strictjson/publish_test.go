package strictjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"testing"
	"unicode/utf8"

	"github.com/hookline-dev/hookline/wire"
)

var payloads = []string{`null`, `-0`, `1.10`, `616581622363398142`, `1e999`, `"\ud800 \u00e9 é <"`, `{"a":1,"a":2}`, "[ 1 ,\r\n2 ]", nest(wire.MaxNesting)}

func TestDataKeepsItsBytesWhateverJSONItIs(t *testing.T) {
	for _, data := range payloads {
		event, err := Publish([]byte(`{ "d\u0061ta" : ` + data + ` , "type":"a\u002eb", "id":null, "at":null }`))
		if want := (wire.Publish{Type: "a.b", Data: []byte(data)}); err != nil || !reflect.DeepEqual(event, want) {
			t.Errorf("%s: got %+v, %v", data, event, err)
		}
	}
}

func TestABadEventOfABatchLeavesItsNeighboursReadable(t *testing.T) {
	events, faults, err := Batch([]byte(`{"events":[{"x":{"y":[1]},"type":"a"},[{}],{"data":` + nest(129) + `},{"type":"b","data":2}]}`))
	if err != nil || len(events) != 4 || faults[3] != nil || string(events[3].Data) != "2" {
		t.Fatalf("got %+v, %v, %v", events, faults, err)
	}
	wantRefusal(t, "event 0", faults[0], "x", "not a known field")
	wantRefusal(t, "event 1", faults[1], "", "JSON object")
	wantRefusal(t, "event 2", faults[2], "data", "128 levels")
}

// FuzzPublish holds the scanner against encoding/json, and a single publish against a batch of one.
func FuzzPublish(f *testing.F) {
	for _, data := range payloads {
		f.Add([]byte(`{"type":"a.b","data":` + data + `}`))
	}
	for _, text := range []string{
		"", "\uFEFF{}", `{"data":1,"data":2}`, `{"data":[}`, `{"type":"a"]`, "{\"id\":\"\xff\"}", `{}x`,
		`{"id":"a","profileId":"p","orderingKey":"\ud800","workspace":"w","at":"2027-01-02T15:04:05.678+01:00"}`,
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		event, err := Publish(text)
		text = bytes.TrimPrefix(text, byteOrderMark)
		events, faults, batchErr := Batch([]byte(`{"events":[` + string(text) + `]}`))
		inBatch := batchErr == nil && len(events) == 1 && faults[0] == nil
		if inBatch != (err == nil) {
			t.Fatalf("alone: %v; in a batch: %v, %v", err, faults, batchErr)
		}
		if err != nil {
			if refusal, ok := errors.AsType[*wire.Error](err); !ok || !utf8.ValidString(refusal.Message) || len(refusal.Message) > 1000 {
				t.Fatalf("the refusal is %#v", err)
			}
			return
		}
		var want wire.Publish
		if err := json.Unmarshal(text, &want); err != nil {
			t.Fatalf("took what encoding/json refuses: %v", err)
		}
		if !reflect.DeepEqual(event, want) || !reflect.DeepEqual(events[0], want) {
			t.Fatalf("got %+v and %+v, want %+v", event, events[0], want)
		}
	})
}
