package store

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/hookline-dev/hookline/internal/webhook"
)

const (
	// syncGrace spares a busy node a query for each attempt. A node trusts a sync that began this long ago, and in
	// return a change waits this long before it is answered: whatever starts after the answer therefore sees it.
	syncGrace = 5 * time.Millisecond
	newsKept  = 10 * time.Minute
)

// bulletin is what one commit tells the other nodes.
type bulletin struct {
	Changed []string                      `json:"changed,omitzero"`
	Due     map[webhook.Tick]webhook.Tick `json:"due,omitzero"` // by endpoint
}

// newsReader is how far this node has read the bulletins.
type newsReader struct {
	start   time.Time
	synced  atomic.Int64 // the moment before which every commit is known
	polling chan struct{}

	mu    sync.Mutex
	seen  webhook.Tick // 0 before the first sync
	clock webhook.Tick // at the last sync
}

func (n *newsReader) init() { n.start, n.polling = time.Now(), make(chan struct{}, 1) }

func (n *newsReader) moment() time.Duration { return time.Since(n.start) }

func (n *newsReader) advance(seen, clock webhook.Tick, synced time.Duration) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.seen, n.clock = max(n.seen, seen), max(n.clock, clock)
	n.synced.Store(max(n.synced.Load(), int64(synced)))
}

// Sync makes this node know every change that has been answered on any node. Concurrent calls share one query.
func (s *Store) Sync(ctx context.Context) error {
	if !s.Shared() {
		return nil
	}
	need := int64(s.news.moment() - syncGrace)
	if s.news.synced.Load() >= need {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	select {
	case s.news.polling <- struct{}{}:
		defer func() { <-s.news.polling }()
	case <-ctx.Done():
		return unavailable(ctx.Err())
	}
	if s.news.synced.Load() >= need {
		return nil
	}
	_, _, err := s.Read(ctx).sync()
	return err
}

// sync reads the clock, the bulletins, and this node's key if it is still a member.
func (r Reader) sync() (clock, node webhook.Tick, err error) {
	s, n := r.store, &r.store.news
	if !s.Shared() {
		clock, err = first(r, tick, s.db.phrases().readClock)
		s.observe(clock)
		return clock, 0, err
	}
	n.mu.Lock()
	began, seen := n.moment(), n.seen
	n.mu.Unlock()
	unread := map[webhook.Tick][]byte{}
	// A node that has just started holds nothing, and needs only the place of the last bulletin.
	err = r.each(func(row row) {
		switch kind, value := row.int(), tick(row); kind {
		case 0:
			clock = value
		case 1:
			node = value
		default:
			unread[value] = blob(row)
		}
	}, `SELECT 0, (`+s.db.phrases().readClock+`), '' UNION ALL SELECT 1, key, '' FROM nodes WHERE key = $1 UNION ALL
		SELECT 2, seq, doc FROM news WHERE seq > CASE WHEN $2::bigint = 0 THEN (SELECT max(seq) - 1 FROM news) ELSE $2 END`,
		s.node.Load(), seen)
	if err != nil {
		return 0, 0, err
	}
	s.observe(clock)
	return clock, node, s.apply(unread, clock, began)
}

func (s *Store) apply(unread map[webhook.Tick][]byte, clock webhook.Tick, began time.Duration) (err error) {
	n := &s.news
	n.mu.Lock()
	defer n.mu.Unlock()
	var changed []string
	var queued []Queued
	if clock.Sub(n.clock) > newsKept/2 { // bulletins may have expired unread
		changed = append(changed, Everything)
	}
	latest := n.seen
	for seq, doc := range unread {
		if seq <= n.seen {
			continue
		}
		var b bulletin
		err = errors.Join(err, json.Unmarshal(doc, &b))
		latest, changed = max(latest, seq), append(changed, b.Changed...)
		for endpoint, due := range b.Due {
			queued = append(queued, Queued{Delivery: webhook.Delivery{Endpoint: endpoint, Due: due}})
		}
	}
	s.spread(changed, queued)
	n.seen, n.clock = max(latest, 1), max(n.clock, clock)
	n.synced.Store(max(n.synced.Load(), int64(began)))
	return err
}

// tellOtherNodes writes the transaction's bulletin, if it has anything to say, and gives its seq.
func (tx *Tx) tellOtherNodes() webhook.Tick {
	if !tx.store.Shared() {
		return 0
	}
	if tx.node == 0 {
		tx.noteSealKey() // Rekey knows the keys of members only
	}
	b, owns := bulletin{Changed: tx.changed}, tx.store.watcher.Load().Owns
	for _, q := range tx.queued {
		if tx.node != 0 && owns(q.Endpoint) {
			continue
		}
		if b.Due == nil {
			b.Due = map[webhook.Tick]webhook.Tick{}
		}
		if due, ok := b.Due[q.Endpoint]; !ok || q.Due < due {
			b.Due[q.Endpoint] = q.Due
		}
	}
	if b.Changed == nil && b.Due == nil {
		return 0
	}
	seq := tx.Tick()
	tx.w.exec(`INSERT INTO news VALUES ($1, $2)`, seq, encode(b))
	return seq
}
