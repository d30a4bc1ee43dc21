package store

import (
	"time"

	"github.com/hookline-dev/hookline/internal/webhook"
)

// opening is how a transaction learns the clock and the news.
type opening bool

const (
	asking opening = false
	// guessing saves a round trip while no other node writes. The transaction fails if one has.
	guessing opening = true
)

// soloAfter is how long no other node must have written before this one guesses. A wrong guess leaves an error in
// PostgreSQL's log, so it must be rare.
const soloAfter = time.Minute

// solo is how this node's last transaction left the database. Only transactions use it, so it needs no lock.
type solo struct {
	clock, node webhook.Tick
	doubtedAt   time.Time
}

func (s *solo) doubt() { s.doubtedAt = time.Now() }

func (tx *Tx) open(how opening) (err error) {
	s := &tx.store.solo
	if how == guessing && s.node != 0 && time.Since(s.doubtedAt) > soloAfter {
		tx.last, tx.node = s.clock, s.node
		// With no row to count, this divides by zero.
		tx.w.exec(`SELECT 1 / count(*) AS no_other_node_has_written FROM nodes WHERE key = $2 AND (SELECT last_value FROM clock) = $1`, s.clock, s.node)
		return nil
	}
	if tx.last, tx.node, err = tx.sync(); s.node != 0 && tx.last != s.clock {
		s.doubt()
	}
	return err
}
