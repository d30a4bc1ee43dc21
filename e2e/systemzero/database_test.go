package systemzero

import (
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/ncruces/go-sqlite3"

	"github.com/hookline-dev/hookline/internal/store"
	"github.com/hookline-dev/hookline/internal/testserver"
	"github.com/hookline-dev/hookline/internal/testwant"
)

// session is a connection to a PostgreSQL database.
type session struct {
	*pgx.Conn
	t testing.TB
}

func connect(t testing.TB, url string) session {
	t.Helper()
	return session{testserver.Connect(t, url), t}
}

func (s session) exec(sql string, args ...any) {
	s.t.Helper()
	_, err := s.Exec(s.t.Context(), sql, args...)
	testwant.NoError(s.t, err)
}

func ask[T any](s session, sql string, args ...any) (value T) {
	s.t.Helper()
	testwant.NoError(s.t, s.QueryRow(s.t.Context(), sql, args...).Scan(&value))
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
	testwant.NoError(t, err)
	defer db.Close()
	testwant.NoError(t, db.Exec("PRAGMA busy_timeout = 10000"))
	query, _, err := db.Prepare(sql)
	testwant.NoError(t, err)
	defer query.Close()
	query.Step()
	testwant.NoError(t, query.Err())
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
	return s.DataFiles()
}
