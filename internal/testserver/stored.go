package testserver

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/hookline-dev/hookline/internal/testwant"
)

// Connect opens a connection to PostgreSQL that ends with the test.
func Connect(t testing.TB, databaseURL string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), databaseURL)
	testwant.NoError(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

// ReadFile gives a file's bytes.
func ReadFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	testwant.NoError(t, err)
	return content
}

// DataFiles gives the bytes of all the files in the server's data directory.
func (s *Server) DataFiles() (all []byte) {
	s.t.Helper()
	paths, err := filepath.Glob(filepath.Join(s.Settings.Data, "*"))
	testwant.NoError(s.t, err)
	for _, path := range paths {
		all = append(all, ReadFile(s.t, path)...)
	}
	return all
}
