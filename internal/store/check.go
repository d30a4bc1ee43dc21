package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/ncruces/go-sqlite3"

	"github.com/hookline-dev/hookline/internal/webhook"
)

// Report is what Check found.
type Report struct {
	Workspaces, Endpoints, Events, Waiting, Attempts int
	Problems                                         []string // at most maxProblems
}

const maxProblems = 100

// Check reads one moment of the data, beside a running server too, and changes nothing. A file that is named, such as
// a backup, takes the place of the settings' database.
func Check(ctx context.Context, settings Settings, file string, progress Progress) (Report, error) {
	c := &checker{progress: progress}
	s := &Store{ring: settings.Ring}
	if settings.URL != "" && file == "" {
		err := viewPostgres(ctx, settings.URL, s, func(r Reader) error { return c.checkRows(r, &postgresPhrases, nil) })
		return c.Report, err
	}
	err := viewSQLite(ctx, cmp.Or(file, filepath.Join(settings.Dir, FileName)), s, func(r Reader) error {
		if err := c.checkPages(r); err != nil || len(c.Problems) > 0 {
			return err
		}
		return c.checkRows(r, &sqlitePhrases, sqliteInvariants)
	})
	return c.Report, err
}

type checker struct {
	Report
	progress Progress
}

func (c *checker) found(format string, args ...any) {
	if len(c.Problems) < maxProblems {
		c.Problems = append(c.Problems, fmt.Sprintf(format, args...))
	}
}

func (c *checker) checkPages(r Reader) error {
	err := during(func() { c.progress("checking pages", 0, 0) }, func() error {
		return r.each(func(row row) {
			if verdict := text(row); verdict != "ok" {
				c.found("the file is damaged: %s", verdict)
			}
		}, `PRAGMA integrity_check`)
	})
	if errors.Is(err, sqlite3.CORRUPT) {
		c.found("the file is damaged: SQLite cannot read all of it")
		return nil
	}
	return err
}

// invariant is a query that counts the rows which break a rule.
type invariant struct{ broken, count string }

// A job removes what a deleted endpoint or workspace leaves behind, so those rows break no rule.
var invariants = []invariant{
	{"endpoints without a workspace", `SELECT count(*) FROM endpoints WHERE NOT EXISTS (SELECT 1 FROM workspaces WHERE key = workspace)`},
	{"waiting deliveries without their event", `SELECT count(*) FROM deliveries
		WHERE NOT EXISTS (SELECT 1 FROM events WHERE seq = event) AND endpoint IN (SELECT key FROM endpoints)`},
	{"ordering keys whose deliveries never fall due", fmt.Sprintf(`SELECT count(*) FROM (SELECT chain FROM deliveries
		WHERE chain <> 0 AND endpoint IN (SELECT key FROM endpoints) GROUP BY chain HAVING min(due) = %d) AS stuck`, int64(webhook.Never))},
}

var sqliteInvariants = []invariant{
	{"events missing from their workspace's list", `SELECT count(*) FROM events WHERE seq <= (SELECT indexed FROM clock)
		AND NOT EXISTS (SELECT 1 FROM events_by_owner AS o WHERE o.owner = events.workspace AND o.seq = events.seq)`},
	{"attempts missing from their endpoint's log", `SELECT count(*) FROM attempts WHERE seq <= (SELECT indexed FROM clock)
		AND NOT EXISTS (SELECT 1 FROM attempts_by_owner AS o WHERE o.owner = attempts.endpoint AND o.seq = attempts.seq)`},
}

func (c *checker) checkRows(r Reader, sql *phrases, own []invariant) error {
	if err := r.requireSealKeys(); err != nil {
		return err
	}
	clock := `(` + sql.readClock + `)`
	rules := append([]invariant{{"events and attempts later than the stored clock",
		`SELECT (SELECT count(*) FROM events WHERE seq > ` + clock + `) + (SELECT count(*) FROM attempts WHERE seq > ` + clock + `)`}}, own...)
	rules = append(rules, invariants...)
	for i, rule := range rules {
		c.progress("checking rows", int64(i), int64(len(rules)))
		if n, err := first(r, number, rule.count); err != nil {
			return err
		} else if n > 0 {
			c.found("%s: %d", rule.broken, n)
		}
	}
	for _, step := range []func(Reader) error{c.count, c.checkWorkspaces, c.checkRecords} {
		if err := step(r); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) count(r Reader) error {
	return r.each(func(row row) {
		c.Workspaces, c.Endpoints, c.Events, c.Waiting, c.Attempts = number(row), number(row), number(row), number(row), number(row)
	}, `SELECT (SELECT count(*) FROM workspaces), (SELECT count(*) FROM endpoints), (SELECT count(*) FROM events),
		(SELECT count(*) FROM deliveries), (SELECT count(*) FROM attempts)`)
}

// checkWorkspaces loads each workspace as a server would, with its policy and its endpoints' secrets.
func (c *checker) checkWorkspaces(r Reader) error {
	ids, err := collect(r, text, `SELECT id FROM workspaces`)
	shared := sync.OnceValues(r.loadCommon)
	for i, id := range ids {
		c.progress("checking workspaces", int64(i), int64(len(ids)))
		if _, err := r.loadWorkspace(id, shared); r.ctx.Err() != nil {
			return r.ctx.Err()
		} else if err != nil {
			c.found("%v", err)
		}
	}
	return err
}

func (c *checker) checkRecords(r Reader) error {
	var unreadable error
	count := 0
	err := r.each(func(row row) {
		c.progress("checking kept answers", 0, 0)
		name := rowName("answers", tick(row))
		if _, err := r.store.ring.Open(row.raw(), name); err != nil {
			unreadable, count = err, count+1
		}
	}, `SELECT seq, sealed FROM answers`)
	if count > 0 { // in one line, so that they crowd out no other finding
		c.found("kept answers that do not open: %d, such as: %v", count, unreadable)
	}
	for _, table := range []string{"settings", "members", "keys", "health", "jobs", "mail"} {
		err = cmp.Or(err, r.each(func(row row) {
			if !jsontext.Value(row.raw()).IsValid() {
				c.found("a row of %s is not JSON", table)
			}
		}, `SELECT doc FROM `+table))
	}
	return err
}
