package manage

import (
	"errors"
	"testing"

	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

// FuzzCursor wants every text to be refused by name, or to be a place that a list can give again.
func FuzzCursor(f *testing.F) {
	for _, place := range []cursor{tickCursor(0), tickCursor(1 << 51), tickCursor(webhook.Never), "acme|1@x", "-1", "zzzzzzzzzzzzzz", "\x00"} {
		f.Add(*place.next())
	}
	f.Add("%")
	f.Add("\n")
	read := func(text string) (webhook.Tick, error) {
		_, place, err := readPage(wire.Page{Cursor: text})
		if err != nil {
			return 0, err
		}
		return place.tick()
	}
	f.Fuzz(func(t *testing.T, text string) {
		tick, err := read(text)
		if err != nil {
			if refusal, ok := errors.AsType[*wire.Error](err); !ok || refusal.Details.Field != "cursor" {
				t.Fatalf("the refusal is %#v", err)
			}
			return
		}
		if again, err := read(*tickCursor(tick).next()); tick < 0 || err != nil || again != tick {
			t.Fatalf("%q is %d, and reads back as %d, %v", text, tick, again, err)
		}
	})
}
