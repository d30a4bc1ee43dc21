package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5/pgconn"
)

//go:embed migrations
var migrations embed.FS

func migrationFiles(kind string) []string {
	files, _ := fs.Glob(migrations, "migrations/"+kind+"/*.sql") // only a bad pattern fails
	return files
}

// migrate applies the missing migrations in one transaction. The write lock makes nodes that start together take turns.
func (s *Store) migrate(ctx context.Context) error {
	for {
		err := s.atomically(ctx, (*Tx).applyMigrations)
		if cause, ok := errors.AsType[*pgconn.PgError](err); !ok || cause.Code != lockNotAvailable {
			return err
		}
		s.log.Info("waiting for another node, which holds the database")
	}
}

// atomically runs a transaction of any length that takes no tick and announces nothing, so it needs no running store.
func (s *Store) atomically(ctx context.Context, change func(*Tx) error) error {
	w, err := s.db.begin(ctx)
	if err != nil {
		return err
	}
	if err = change(&Tx{Reader: Reader{ctx, w, s}, w: w}); err == nil {
		err = w.commit(ctx)
	}
	if err != nil {
		w.rollback()
	}
	return err
}

func (tx *Tx) applyMigrations() error {
	if err := tx.w.script(tx.ctx, `CREATE TABLE IF NOT EXISTS migrations (version integer PRIMARY KEY)`); err != nil {
		return fmt.Errorf("prepare the database: %w", err)
	}
	files := migrationFiles(tx.store.Kind())
	version, err := tx.format(len(files))
	if err != nil {
		return err
	}
	for ; version < len(files); version++ {
		script, err := migrations.ReadFile(files[version])
		if err == nil {
			err = tx.w.script(tx.ctx, string(script))
		}
		if err != nil {
			return fmt.Errorf("migrate to format %d: %w", version+1, err)
		}
		tx.w.exec(`INSERT INTO migrations VALUES ($1)`, version+1)
	}
	return nil
}

// format gives the number of migrations that the data has had, and refuses one past the latest.
func (r Reader) format(latest int) (int, error) {
	version, err := first(r, number, `SELECT max(version) FROM migrations`)
	if version > latest {
		return 0, fmt.Errorf("this data was written by a newer Hookline (format %d, and this one reads up to %d): upgrade, or restore an older backup", version, latest)
	}
	return version, err
}

// requireLatestFormat is for the commands that work beside a server, and so must not migrate under it.
func (r Reader) requireLatestFormat(kind string) error {
	latest := len(migrationFiles(kind))
	version, err := r.format(latest)
	if err == nil && version < latest {
		return fmt.Errorf("this data has the older format %d: run this version's `hookline serve` on it first", version)
	}
	return err
}
