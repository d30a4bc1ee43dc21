package webhook

import (
	"math/rand/v2"
	"testing"

	"go.jetify.com/typeid"
)

func TestIDsAreTypeIDsThatCarryTheirTickAndSortByIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		tick := Tick(random.Int64N(1 << 53))
		id := EventID.New(tick)
		parsed, err := typeid.FromString(id)
		if err != nil || parsed.Prefix() != "evt" || parsed.UUID()[14] != '7' {
			t.Fatalf("%s: %v", id, err)
		}
		for _, form := range []string{id, EventID.Of(tick), newEventUUID(tick), "evt_" + parsed.UUID()} {
			if got, ok := EventID.Tick(form); !ok || got != tick {
				t.Fatalf("%s has the tick %d, want %d", form, got, tick)
			}
		}
		if id >= EventID.New(tick+1) || id == EventID.New(tick) {
			t.Fatalf("%s is out of order, or was made twice", id)
		}
	}
}

func TestOtherTextHoldsNoTick(t *testing.T) {
	id := EventID.New(1 << 50)
	for _, text := range []string{
		"", "evt_", id[:len(id)-1], id + "0", id[:len(id)-1] + "\xff", EndpointID.New(1 << 50), TestEventID.New(1 << 50),
		"evt_6ba7b810-9dad-41d1-80b4-00c04fd430c8", "evt_--------" + "-----" + "-----" + "-----" + "-------------",
	} {
		if tick, ok := EventID.Tick(text); ok {
			t.Errorf("%q has the tick %d", text, tick)
		}
	}
}
