package store

import (
	"context"

	"github.com/hookline-dev/hookline/internal/webhook"
)

// ExpiryMarks says how far expiry has walked the events and the attempts, for each retention in use.
type ExpiryMarks map[string]webhook.Tick

// ExpiryMarks gives the marks.
func (r Reader) ExpiryMarks() (ExpiryMarks, error) {
	marks, err := document[ExpiryMarks](r, `SELECT doc FROM settings WHERE name = 'expiry'`)
	if marks == nil {
		return ExpiryMarks{}, err
	}
	return *marks, err
}

// SaveExpiryMarks replaces the marks. Nil makes expiry start over, as it must when a retention falls.
func (tx *Tx) SaveExpiryMarks(marks ExpiryMarks) { tx.saveSetting("expiry", encode(marks)) }

// Owned is a row of the events or the attempts, with the key of its workspace and, for an attempt, of its endpoint.
type Owned struct {
	Seq, Workspace, Endpoint webhook.Tick
	Size                     int // of an event's data or an attempt's response
}

func scanOwned(r row) Owned { return Owned{tick(r), tick(r), tick(r), number(r)} }

// EventOwners lists the events in a span, oldest first.
func (r Reader) EventOwners(span webhook.Span, limit int) ([]Owned, error) {
	return collect(r, scanOwned, `SELECT seq, workspace, 0, length(data) FROM events
		WHERE seq >= $1 AND seq < $2 ORDER BY seq LIMIT $3`, span.From, span.To, limit)
}

// AttemptOwners lists the attempts in a span, oldest first. Those of a deleted endpoint have the workspace 0.
func (r Reader) AttemptOwners(span webhook.Span, limit int) ([]Owned, error) {
	return collect(r, scanOwned, `SELECT seq, (SELECT workspace FROM endpoints WHERE key = endpoint), endpoint, length(response) FROM attempts
		WHERE seq >= $1 AND seq < $2 ORDER BY seq LIMIT $3`, span.From, span.To, limit)
}

// Perishable is a kind of small record that expires by itself.
type Perishable struct {
	table, key, where string
	cutoff            func(now webhook.Tick) webhook.Tick
}

// Perishables lists those kinds.
func (s *Store) Perishables() []Perishable {
	kinds := []Perishable{
		{"answers", "seq", "seq < $1", func(now webhook.Tick) webhook.Tick { return now.Add(-webhook.AnswersKept) }},
		{"jobs", "key", "key < $1 AND turn = 0", func(now webhook.Tick) webhook.Tick { return now.Add(-webhook.JobsKept) }},
		{"keys", "key", "expires <> 0 AND expires < $1", func(now webhook.Tick) webhook.Tick { return now }},
	}
	if s.Shared() {
		kinds = append(kinds, Perishable{"news", "seq", "seq < $1", func(now webhook.Tick) webhook.Tick { return now.Add(-newsKept) }})
	}
	return kinds
}

// Perished lists expired records of one kind.
func (r Reader) Perished(kind Perishable, limit int) ([]webhook.Tick, error) {
	return collect(r, tick, `SELECT `+kind.key+` FROM `+kind.table+` WHERE `+kind.where+` LIMIT $2`, kind.cutoff(r.Now()), limit)
}

// DeletePerished removes records that Perished has listed.
func (tx *Tx) DeletePerished(kind Perishable, keys []webhook.Tick) {
	tx.Tick() // by the clock's jump, a node that was away knows that it has missed bulletins
	tx.w.exec(`DELETE FROM `+kind.table+` WHERE `+kind.key+` = ANY($1)`, keys)
}

// SpareBytes gives how much free space a SQLite file holds beyond what new rows will soon use.
func (r Reader) SpareBytes() (int64, error) {
	if r.store.Shared() {
		return 0, nil
	}
	return first(r, row.int, `SELECT max(0, (freelist_count - page_count / 4 - 1024) * page_size)
		FROM pragma_freelist_count, pragma_page_count, pragma_page_size`)
}

// Shrink gives a few free pages of a SQLite file back to the disk.
func (tx *Tx) Shrink() { tx.w.exec(`PRAGMA incremental_vacuum(256)`) }

const vacuumEvery = 10_000 // removed deliveries

// Vacuum makes the space of PostgreSQL's removed deliveries usable again, if there are many. Autovacuum comes once a
// minute, by when a busy queue is mostly dead rows.
func (s *Store) Vacuum(ctx context.Context) error {
	db, ok := s.db.(*postgres)
	if !ok || db.removed.Load() < vacuumEvery {
		return nil
	}
	db.removed.Store(0)
	_, err := db.readers.Exec(ctx, `VACUUM (SKIP_LOCKED) deliveries`) // with no arguments it goes outside a transaction
	return classifyPostgres(err)
}
