package store

import (
	"time"

	"github.com/hookline-dev/hookline/internal/webhook"
)

const toleratedSkew = 100 * time.Millisecond

// floor is a stored tick that was ahead of this machine's clock when it was seen.
type floor struct {
	tick webhook.Tick
	seen time.Time
}

// Now is the time by which deliveries fall due and data expires. It never lags far behind a stored tick, so a clock
// that was set back, or is slower than another node's, stalls nothing.
func (s *Store) Now() webhook.Tick {
	now := webhook.TickOf(s.wall())
	if f := s.floor.Load(); f != nil {
		// The floor runs a little slow, so that the clock overtakes it in the end, or at once if it is put right.
		since := time.Since(f.seen)
		return max(now, f.tick.Add(since-since/64))
	}
	return now
}

func (s *Store) observe(stored webhook.Tick) {
	lag := stored.Sub(s.Now())
	if lag > toleratedSkew {
		s.floor.Store(&floor{stored, time.Now()})
	}
	if lag > time.Minute {
		s.log.Warn("stored times are ahead of this machine's clock, and new ones follow them: check the clocks", "by", lag)
	}
}
