package publish

import (
	"time"

	"github.com/hookline-dev/hookline/internal/store"
	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

// ErrNoRoom refuses a publish while the disk is down to its reserve.
var ErrNoRoom error = webhook.Refuse(wire.Unavailable,
	"the server's disk is nearly full: wait for Retry-After, and send it again; its operator must free some, or lower a retention")

const (
	// measureEvery bounds how long it takes to notice what others have put on the disk.
	measureEvery = 100 * time.Millisecond
	rowCost      = 256
)

// reserve keeps publishing from the last of the disk. Only transactions use it, so it needs no lock.
type reserve struct {
	room       func(store.Reader) (int64, error)
	left       int64
	measuredAt time.Time
}

// ration marks the calls for which there is no room. The last one to get in may take a little of the reserve.
func (r *reserve) ration(tx *store.Tx, calls []*call) (err error) {
	var wanted int64
	for _, c := range calls {
		wanted += c.cost()
	}
	if wanted >= r.left || time.Since(r.measuredAt) > measureEvery {
		if r.left, err = r.room(tx.Reader); err != nil {
			return err
		}
		r.measuredAt = time.Now()
	}
	for _, c := range calls {
		if c.noRoom = r.left <= 0; !c.noRoom {
			r.left -= c.cost()
		}
	}
	return nil
}

// cost is a generous guess at the disk that a call takes: its rows go to the log, and then to the database.
func (c *call) cost() (bytes int64) {
	for _, d := range c.drafts {
		bytes += 2 * int64(d.event.Size+rowCost*(1+len(d.takers)))
	}
	return bytes
}
