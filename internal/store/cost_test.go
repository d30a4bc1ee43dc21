package store

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/hookline-dev/hookline/internal/seal"
	"github.com/hookline-dev/hookline/internal/testdb"
	"github.com/hookline-dev/hookline/internal/webhook"
)

// crowded is a database in which one busy tenant has nearly all the rows, and a quiet one has the oldest and the newest.
type crowded struct {
	busy, quiet webhook.Tick // each is a workspace's key and an endpoint's
	middle      []webhook.Tick
	delivery    webhook.Delivery
}

const crowdedRows = 12_000

func (c *crowded) fill(tx *Tx, owner webhook.Tick, n int) error {
	var events []*webhook.Event
	var queued []Queued
	var attempts []*webhook.Attempt
	var answers []*webhook.Answer
	for i := range n {
		e := &webhook.Event{Seq: tx.Tick(), Workspace: owner, OwnID: true, Type: "a", Envelope: webhook.StandardEnvelope, CapNumber: int64(i + 1)}
		e.ID = fmt.Sprint(e.Seq)
		d := webhook.Delivery{Endpoint: owner, Due: e.Seq, Event: e.Seq}
		if i%2 == 1 {
			d.Chain, d.Position = 7, e.Seq
		} else if i == n/2 {
			c.delivery = d
		}
		events, queued = append(events, e), append(queued, Queued{Delivery: d})
		attempts = append(attempts, &webhook.Attempt{Seq: e.Seq, Endpoint: owner, Event: e.Seq, Outcome: webhook.Timeout})
		answers = append(answers, &webhook.Answer{Digest: int64(e.Seq)})
	}
	if n > 1 {
		c.middle = webhook.Seqs(events[n/2 : n/2+5])
	}
	tx.AddEvents(events)
	tx.AddAttempts(attempts)
	tx.KeepAnswers(answers)
	return tx.Enqueue(queued)
}

func (c *crowded) queries() map[string]func(*Tx) error {
	all, late := webhook.Span{To: webhook.Never}, webhook.Span{From: c.middle[0], To: webhook.Never}
	queries := map[string]func(*Tx) error{
		"events by seq":      func(tx *Tx) error { return only(tx.Events(c.middle, WithData)) },
		"events by id":       func(tx *Tx) error { return only(tx.EventsNamed([]EventName{{c.busy, "x"}}, WithData)) },
		"events of a span":   func(tx *Tx) error { return only(tx.EventsIn(late, 10)) },
		"events to expire":   func(tx *Tx) error { return only(tx.EventOwners(late, 10)) },
		"capped events":      func(tx *Tx) error { _, _, err := tx.CapNumbers(c.busy, c.middle[0]); return err },
		"attempts by event":  func(tx *Tx) error { return only(tx.AttemptsFor(c.middle)) },
		"old attempts":       func(tx *Tx) error { return only(tx.AttemptOwners(late, 10)) },
		"kept answers":       func(tx *Tx) error { return only(tx.Answers([]int64{1, 2})) },
		"a lane's window":    func(tx *Tx) error { return only(tx.DeliveriesFrom(c.busy, c.middle[0], 0, 10)) },
		"a probe":            func(tx *Tx) error { return only(tx.NewestDue(c.busy, c.middle[0], 1)) },
		"waiting by event":   func(tx *Tx) error { return only(tx.Waiting(c.middle, []webhook.Tick{c.busy, c.quiet})) },
		"waiting, far apart": func(tx *Tx) error { return only(tx.Waiting([]webhook.Tick{1, c.middle[4]}, []webhook.Tick{c.busy})) },
		"waiting, counted":   func(tx *Tx) error { return only(tx.CountWaiting(&webhook.Endpoint{Key: c.busy}, 10)) },
		"the sweep":          func(tx *Tx) error { return only(tx.FirstDue()) },
		"a chain's head":     func(tx *Tx) error { return tx.promote([]int64{7, 9}) },
		"a result":           func(tx *Tx) error { return tx.End([]webhook.Delivery{c.delivery}, webhook.Expired.For) },
		"cancelling":         func(tx *Tx) error { tx.CancelEvents(c.middle); tx.EraseEvent(c.middle[1]); return nil },
		"deleting":           func(tx *Tx) error { tx.DeleteEvents(c.middle[4:]); tx.DeleteAttempts(c.middle[4:]); return nil },
	}
	for name, owner := range map[string]webhook.Tick{"busy": c.busy, "quiet": c.quiet} {
		for _, order := range []Order{OldestFirst, NewestFirst} {
			queries[name+" events "+string(order)] = func(tx *Tx) error { return only(tx.EventsOf(owner, all, order, 10)) }
			queries[name+" attempts "+string(order)] = func(tx *Tx) error { return only(tx.AttemptSeqs(owner, all, order, 10)) }
			queries[name+" late events "+string(order)] = func(tx *Tx) error { return only(tx.EventSeqs(owner, late, order, 10)) }
		}
	}
	for _, kind := range (&Store{db: new(sqlite)}).Perishables() {
		queries["expired "+kind.table] = func(tx *Tx) error { return only(tx.Perished(kind, 10)) }
	}
	return queries
}

func only[T any](_ T, err error) error { return err }

// effort is a running count of the database's work: steps of SQLite's machine, or ten for each row and twenty for
// each page that PostgreSQL visits.
func effort(tx *Tx) (total int, err error) {
	if db, ok := tx.w.(sqliteTx); ok {
		for _, statement := range db.writer.statements {
			total += statement.Status(sqlite3.STMTSTATUS_VM_STEP, false)
		}
		return total, nil
	}
	return first(tx.Reader, number, `SELECT sum(10 * pg_stat_get_xact_tuples_returned(oid) + 20 * pg_stat_get_xact_blocks_fetched(oid))::bigint
		FROM pg_class WHERE relnamespace = 'public'::regnamespace`)
}

func TestNoFrequentQueryScansALargeTable(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url string) {
		ring, _ := seal.NewRing(seal.NewKey())
		s, err := Open(t.Context(), Settings{Dir: t.TempDir(), URL: url, Ring: ring, Now: time.Now, Log: slog.Default()})
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		write := func(change func(*Tx) error) {
			t.Helper()
			if err := s.Write(t.Context(), change); err != nil {
				t.Fatal(err)
			}
		}
		c := &crowded{busy: 1, quiet: 2, middle: make([]webhook.Tick, 5)}
		check := func(when string) {
			for name, query := range c.queries() {
				write(func(tx *Tx) error {
					before, _ := effort(tx)
					if err := query(tx); err != nil {
						return err
					}
					after, err := effort(tx)
					if after-before > crowdedRows/4 {
						t.Errorf("%s, %s: an effort of %d on %d rows", name, when, after-before, crowdedRows)
					}
					return err
				})
			}
		}
		analyze := func(tx *Tx) error {
			if s.Shared() { // PostgreSQL gathers statistics unasked, and SQLite never
				tx.w.exec("ANALYZE")
			}
			return nil
		}
		write(analyze)
		check("while empty") // which leaves the plans that suit empty tables
		write(func(tx *Tx) error { return c.fill(tx, c.quiet, 1) })
		for i := range 12 {
			part := *c
			if write(func(tx *Tx) error { return part.fill(tx, c.busy, crowdedRows/12) }); i == 6 {
				*c = part
			}
		}
		write(func(tx *Tx) error { return new(crowded).fill(tx, c.quiet, 1) })
		if db, ok := s.db.(*sqlite); ok { // as the next second would
			db.unindexed = maxUnindexed
			write(func(*Tx) error { return nil })
		}
		check("after growing")
		write(analyze)
		check("with statistics")
	})
}
