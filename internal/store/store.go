// Package store holds every SQL statement, for SQLite and PostgreSQL alike.
//
// One transaction writes at a time, on PostgreSQL across all nodes. So a transaction sees no concurrent change, ticks
// follow commit order, and nothing deadlocks. Throughput comes from committing many calls together: see Queue.
package store

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/hookline-dev/hookline/internal/seal"
	"github.com/hookline-dev/hookline/internal/webhook"
)

// Settings says where the data is.
type Settings struct {
	Dir  string // for SQLite
	URL  string // for PostgreSQL; empty means SQLite
	Ring seal.Ring
	Now  func() time.Time
	Log  *slog.Logger
	// Ended, if set, hears of each transaction that committed or that the database failed. It must not block.
	Ended func(Commit)
}

// Store is Hookline's database.
type Store struct {
	db      dialect
	ring    seal.Ring
	log     *slog.Logger
	wall    func() time.Time
	ended   func(Commit)
	floor   atomic.Pointer[floor]
	writing chan struct{} // held by this node's transaction; closed with the store
	watcher atomic.Pointer[Watcher]
	node    atomic.Int64 // this node's key in a cluster
	catalog catalog
	solo    solo
	news    newsReader
	feeds   feeds
	group   committer

	// These signal that this node has committed a running job, or mail.
	JobSaved, MailSaved chan struct{}
}

// Watcher is how the dispatcher hears of commits. Its functions must not block.
type Watcher struct {
	// Queued gets new deliveries. For this node's commits it runs before the next transaction starts.
	Queued func([]Queued)
	// Changed gets the id of a workspace that changed, or Everything.
	Changed func(workspace string)
	// Owns reports whether this node sends for an endpoint.
	Owns func(endpoint webhook.Tick) bool
}

var errClosed = unavailable(errors.New("it is closed"))

// Open opens the database, migrates it, and checks that the secret keys fit it.
func Open(ctx context.Context, settings Settings) (s *Store, err error) {
	s = &Store{ring: settings.Ring, log: settings.Log, wall: settings.Now, ended: settings.Ended, writing: make(chan struct{}, 1)}
	s.JobSaved, s.MailSaved = make(chan struct{}, 1), make(chan struct{}, 1)
	s.news.init()
	s.Watch(Watcher{func([]Queued) {}, func(string) {}, func(webhook.Tick) bool { return false }})
	if settings.URL == "" {
		s.db, err = openSQLite(settings.Dir)
	} else {
		s.db, err = openPostgres(ctx, settings.URL)
	}
	if err != nil {
		return nil, err
	}
	s.writing <- struct{}{}
	if err = s.migrate(ctx); err == nil {
		err = s.Write(ctx, (*Tx).checkSealKeys)
	}
	if err != nil {
		return nil, errors.Join(err, s.db.close())
	}
	s.group.start(s)
	return s, nil
}

// Close commits what is queued and closes the database.
func (s *Store) Close() error {
	s.group.stop()
	<-s.writing
	close(s.writing)
	return s.db.close()
}

// Watch sets the one watcher.
func (s *Store) Watch(w Watcher) { s.watcher.Store(&w) }

// Read gives access to committed data.
func (s *Store) Read(ctx context.Context) Reader { return Reader{ctx, s.db, s} }

// Kind names the database: sqlite or postgres.
func (s *Store) Kind() string { return s.db.phrases().name }

// Shared reports whether other nodes may use the database too.
func (s *Store) Shared() bool { return s.db.phrases() == &postgresPhrases }

// Size gives the bytes that the database takes.
func (r Reader) Size() (int64, error) { return first(r, row.int, r.store.db.phrases().size) }
