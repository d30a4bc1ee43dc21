// Package testpg runs throwaway PostgreSQL and PgBouncer servers on loopback, for the tests and the benchmark.
package testpg

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// SharedVariable is the environment variable that holds the URL of the server that tests share.
const SharedVariable = "HOOKLINE_TEST_POSTGRES"

// Quick holds settings for tests. Commits still wait for their write to the log, so they survive
// [Cluster.Stop], though not a crash of the machine.
var Quick = []string{"fsync=off", "full_page_writes=off", "jit=off", "max_connections=500"}

// Cluster is a PostgreSQL server with data of its own.
type Cluster struct {
	*scratch
	pgCtl   string
	port    int
	options string
}

// Find returns the path of one of PostgreSQL's programs or of pgbouncer. Debian keeps them off a user's PATH.
func Find(program string) (string, error) {
	path, err := exec.LookPath(program)
	if err == nil {
		return path, nil
	}
	for _, dir := range []string{"/usr/lib/postgresql/*/bin", "/usr/sbin"} {
		if found, _ := filepath.Glob(filepath.Join(dir, program)); len(found) > 0 {
			return found[len(found)-1], nil
		}
	}
	return "", err
}

// New makes a cluster and starts it on a free port. Each setting is name=value; all others keep PostgreSQL's defaults.
func New(settings ...string) (*Cluster, error) {
	pgCtl, err := Find("pg_ctl")
	if err != nil {
		return nil, err
	}
	s, err := newScratch(`"$1" stop -D data -m immediate`, pgCtl)
	if err != nil {
		return nil, err
	}
	c := &Cluster{scratch: s, pgCtl: pgCtl}
	if err := c.create(settings); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) create(settings []string) error {
	err := c.run(c.pgCtl, "init", "-D", "data", "-o", "--username=hookline --auth=trust --encoding=UTF8 --no-locale --no-sync")
	if err != nil {
		return err
	}
	if c.port, err = FreePort(); err != nil {
		return err
	}
	c.options = fmt.Sprintf("-h 127.0.0.1 -p %d -k ''", c.port)
	for _, setting := range settings {
		c.options += " -c " + setting
	}
	return c.Start()
}

// URL names the database "postgres", as a superuser.
func (c *Cluster) URL() string { return loopbackURL(c.port, "hookline", "postgres") }

func loopbackURL(port int, user, database string) string {
	return fmt.Sprintf("postgres://%s@127.0.0.1:%d/%s?sslmode=disable", user, port, database)
}

// Start starts a stopped cluster on the same port and returns once it takes connections.
func (c *Cluster) Start() error {
	if err := c.run(c.pgCtl, "start", "-D", "data", "-l", "log", "-o", c.options); err != nil {
		log, _ := os.ReadFile(filepath.Join(c.dir, "log"))
		return fmt.Errorf("%w%s", err, log)
	}
	return nil
}

// Stop ends the server as a crash would: connections break, and the next start replays the log.
func (c *Cluster) Stop() error { return c.run(c.pgCtl, "stop", "-D", "data", "-m", "immediate") }

// PID returns the id of the server's first process, the parent of all its others.
func (c *Cluster) PID() (int, error) {
	file, err := os.ReadFile(filepath.Join(c.dir, "data", "postmaster.pid"))
	if err != nil {
		return 0, err
	}
	first, _, _ := strings.Cut(string(file), "\n")
	return strconv.Atoi(first)
}
