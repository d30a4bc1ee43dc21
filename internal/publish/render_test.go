package publish

import (
	"testing"
	"time"

	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

func TestReceiptsAreWrittenAsAnEncoderWouldWriteThem(t *testing.T) {
	at := wire.Time{Time: time.Date(2027, 1, 2, 3, 4, 5, 6e6, time.FixedZone("", 3600))}
	receipts := []wire.Receipt{
		{ID: "evt_1", Type: "order.paid", At: at, EndpointCount: 12},
		{ID: "own-id", Type: "a", At: at, Duplicate: true, Dropped: new("event_cap")},
	}
	for got, want := range map[string]string{
		string(Render(receipts[:1], false)): string(webhook.Render(receipts[0])),
		string(Render(receipts, true)):      string(webhook.Render(wire.Receipts{Data: receipts})),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
