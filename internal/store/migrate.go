package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"slices"
)

//go:embed migrations
var migrations embed.FS

// migrate applies the missing migrations in one transaction. The write lock makes nodes that start together take turns.
func (s *Store) migrate(ctx context.Context) error {
	files, err := fs.Glob(migrations, "migrations/"+s.Kind()+"/*.sql")
	if err != nil {
		return err
	}
	w, err := s.db.begin(ctx)
	if err != nil {
		return err
	}
	if err = applyMigrations(Reader{ctx, w, s}, w, files); err == nil {
		err = w.commit(ctx)
	}
	if err != nil {
		w.rollback()
	}
	return err
}

func applyMigrations(r Reader, w writer, files []string) error {
	if err := w.script(r.ctx, `CREATE TABLE IF NOT EXISTS migrations (version integer PRIMARY KEY)`); err != nil {
		return fmt.Errorf("prepare the database: %w", err)
	}
	version, err := first(r, number, `SELECT max(version) FROM migrations`)
	if err != nil {
		return err
	}
	if version > len(files) {
		return fmt.Errorf("this data was written by a newer Hookline (format %d, and this one reads up to %d): upgrade, or restore an older backup", version, len(files))
	}
	for ; version < len(files); version++ {
		script, err := migrations.ReadFile(files[version])
		if err == nil {
			err = w.script(r.ctx, string(script))
		}
		if err != nil {
			return fmt.Errorf("migrate to format %d: %w", version+1, err)
		}
		w.exec(`INSERT INTO migrations VALUES ($1)`, version+1)
	}
	return nil
}

// checkSealKeys refuses a ring that lacks a key under which something may be sealed, and notes the one that seals now.
func (tx *Tx) checkSealKeys() error {
	used, err := collect(tx.Reader, text, `SELECT id FROM seal_keys`)
	if err != nil {
		return err
	}
	have := tx.store.ring.IDs()
	for _, id := range used {
		if !slices.Contains(have, id) {
			return fmt.Errorf("the secret key does not fit this database, which needs the key with fingerprint %s: restore secret.key, or pass --secret-key", id)
		}
	}
	tx.w.exec(`INSERT INTO seal_keys VALUES ($1) ON CONFLICT DO NOTHING`, have[0])
	return nil
}
