package store

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/hookline-dev/hookline/internal/webhook"
)

// sealedTables has each table with a column named sealed, and its key.
var sealedTables = []struct{ name, key string }{{"endpoints", "key"}, {"answers", "seq"}}

// A step of Rekey holds the write lock for at most so many values, and about so many bytes.
const (
	resealRows  = 512
	resealBytes = 1 << 20
)

// Rekeyed is what Rekey did.
type Rekeyed struct {
	Resealed int
	Retired  []string // the fingerprints of the keys that are no longer needed
}

// Rekey seals everything under the ring's first key, beside running servers, and then stops demanding the other keys.
// Until that last commit the data needs them all, so an interrupted run leaves it sound and is simply run again.
func Rekey(ctx context.Context, settings Settings, progress Progress) (done Rekeyed, err error) {
	s := &Store{ring: settings.Ring}
	if s.db, err = attach(ctx, settings); err != nil {
		return done, err
	}
	defer func() { err = errors.Join(err, s.db.close()) }()
	if err := s.atomically(ctx, func(tx *Tx) error { return tx.beginRekey(settings.Dir) }); err != nil {
		return done, err
	}
	for _, table := range sealedTables {
		n, err := s.reseal(ctx, table.name, table.key, progress)
		if done.Resealed += n; err != nil {
			return done, err
		}
	}
	err = s.atomically(ctx, func(tx *Tx) (err error) {
		done.Retired, err = tx.retireKeys()
		return err
	})
	return done, err
}

// attach opens existing data for writing, whether or not servers are using it.
func attach(ctx context.Context, settings Settings) (dialect, error) {
	if settings.URL != "" {
		if err := viewPostgres(ctx, settings.URL, nil, func(Reader) error { return nil }); err != nil {
			return nil, err
		}
		return openPostgres(ctx, settings.URL)
	}
	if err := requireSQLite(ctx, filepath.Join(settings.Dir, FileName)); err != nil {
		return nil, err
	}
	return attachSQLite(settings.Dir, func() error { return nil })
}

func (tx *Tx) beginRekey(dir string) error {
	if err := tx.requireSealKeys(); err != nil {
		return err
	}
	id := tx.store.ring.IDs()[0]
	if server, err := tx.sealsOtherwise(id, dir); err != nil {
		return err
	} else if server != "" {
		return fmt.Errorf("%s still seals with another key: restart it with the new key (fingerprint %s) first in its list, then run this again", server, id)
	}
	tx.noteSealKey()
	tx.saveSetting("rekey", encode(id))
	return nil
}

// sealsOtherwise names a running server whose sealing key is not this one. It would go on writing under its own, and
// might not be able to read what Rekey writes.
func (tx *Tx) sealsOtherwise(id, dir string) (string, error) {
	if tx.store.Shared() {
		tx.EvictExpired()
		enrolled, nodes, err := tx.memberSealers()
		for _, n := range nodes {
			if enrolled[n.Key] != id {
				return "the node " + n.Name, err
			}
		}
		return "", err
	}
	if enrolled, err := tx.sealers(); err != nil || enrolled[0] == id {
		return "", err
	}
	lock, err := lockDir(dir)
	if errors.Is(err, errLocked) {
		return "the server", nil
	} else if err != nil {
		return "", err
	}
	return "", lock.Unlock()
}

type sealedValue struct {
	key    webhook.Tick
	sealed []byte
}

func (s *Store) reseal(ctx context.Context, table, key string, progress Progress) (resealed int, err error) {
	r := s.Read(ctx)
	// Later rows are sealed under the new key, or retireKeys refuses.
	var at, last webhook.Tick
	if err := r.each(func(row row) { at, last = tick(row)-1, tick(row) },
		`SELECT (SELECT min(`+key+`) FROM `+table+`), (SELECT max(`+key+`) FROM `+table+`)`); err != nil {
		return 0, err
	}
	for start := at; at < last && ctx.Err() == nil; {
		progress("resealing "+table, int64(at-start), int64(last-start))
		var stale []sealedValue
		bytes, reached := 0, last
		if err := r.each(func(row row) {
			if bytes >= resealBytes {
				return
			}
			reached = tick(row)
			if sealed := blob(row); !s.ring.IsCurrent(sealed) {
				stale, bytes = append(stale, sealedValue{reached, sealed}), bytes+len(sealed)
			}
		}, `SELECT `+key+`, sealed FROM `+table+` WHERE `+key+` > $1 ORDER BY `+key+` LIMIT $2`, at, resealRows); err != nil {
			return resealed, err
		}
		if err := s.replaceSealed(ctx, table, key, stale); err != nil {
			return resealed, err
		}
		at, resealed = reached, resealed+len(stale)
	}
	return resealed, ctx.Err()
}

// replaceSealed leaves alone a value that a server has changed since it was read.
func (s *Store) replaceSealed(ctx context.Context, table, key string, stale []sealedValue) error {
	if len(stale) == 0 {
		return nil
	}
	fresh := make([][]byte, len(stale))
	for i, v := range stale {
		plain, err := s.ring.Open(v.sealed, rowName(table, v.key))
		if err != nil {
			return err
		}
		fresh[i] = s.ring.Seal(plain, rowName(table, v.key))
	}
	began := time.Now()
	defer func() { time.Sleep(time.Since(began) / 2) }() // a server's turn: SQLite keeps no line for its lock
	return s.atomically(ctx, func(tx *Tx) error {
		for i, v := range stale {
			tx.w.exec(`UPDATE `+table+` SET sealed = $2 WHERE `+key+` = $1 AND sealed = $3`, v.key, fresh[i], v.sealed)
		}
		return nil
	})
}

func (tx *Tx) retireKeys() ([]string, error) {
	id := tx.store.ring.IDs()[0]
	if undisturbed, err := first(tx.Reader, number, `SELECT count(*) FROM settings WHERE name = 'rekey' AND doc = $1`, encode(id)); err != nil {
		return nil, err
	} else if undisturbed == 0 {
		return nil, errors.New("a server has started with another key first, so no key was retired: put the new key first on every server, then run this again")
	}
	tx.w.exec(`DELETE FROM settings WHERE name = 'rekey'`)
	return collect(tx.Reader, text, `DELETE FROM seal_keys WHERE id <> $1 RETURNING id`, id)
}
