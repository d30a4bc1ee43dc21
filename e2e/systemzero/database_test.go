package systemzero

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/ncruces/go-sqlite3"

	"github.com/hookline-dev/hookline/internal/store"
	"github.com/hookline-dev/hookline/internal/testserver"
)

// session is a connection to a PostgreSQL database.
type session struct {
	*pgx.Conn
	t testing.TB
}

func connect(t testing.TB, url string) session {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return session{conn, t}
}

func (s session) exec(sql string, args ...any) {
	s.t.Helper()
	_, err := s.Exec(s.t.Context(), sql, args...)
	must(s.t, err)
}

func ask[T any](s session, sql string, args ...any) (value T) {
	s.t.Helper()
	must(s.t, s.QueryRow(s.t.Context(), sql, args...).Scan(&value))
	return value
}

// stored asks the server's own database for a number, to see what the API would hide.
func stored(t testing.TB, s *testserver.Server, sql string) int {
	t.Helper()
	if s.Settings.Database != "" {
		db := connect(t, s.Settings.Database)
		defer db.Close(t.Context())
		return ask[int](db, sql)
	}
	db, err := sqlite3.OpenFlags(filepath.Join(s.Settings.Data, store.FileName), sqlite3.OPEN_READONLY)
	must(t, err)
	defer db.Close()
	must(t, db.Exec("PRAGMA busy_timeout = 10000"))
	query, _, err := db.Prepare(sql)
	must(t, err)
	defer query.Close()
	query.Step()
	must(t, query.Err())
	return query.ColumnInt(0)
}

// awaitRows waits until a table, which may be followed by a WHERE, has so many rows.
func awaitRows(t testing.TB, s *testserver.Server, table string, n int) {
	t.Helper()
	testserver.Eventually(t, "the count of "+table, func() bool { return stored(t, s, "SELECT count(*) FROM "+table) == n })
}

// files gives the bytes of the data directory, or of the PostgreSQL database's own tables and indexes.
func files(t *testing.T, s *testserver.Server) []byte {
	t.Helper()
	if s.Settings.Database != "" {
		db := connect(t, s.Settings.Database)
		db.exec("CHECKPOINT")
		return ask[[]byte](db, `SELECT string_agg(pg_read_binary_file(pg_relation_filepath(oid)), '')
			FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'i', 't')`)
	}
	paths, err := filepath.Glob(filepath.Join(s.Settings.Data, "*"))
	must(t, err)
	var all bytes.Buffer
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		all.Write(text)
	}
	return all.Bytes()
}
