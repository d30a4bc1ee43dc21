package testpg

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const bouncerSettings = `[databases]
* = host=%s port=%d user=%s%s

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
logfile = log
pidfile = pid
`

// Bouncer is a PgBouncer in transaction mode, otherwise on its defaults.
type Bouncer struct {
	*scratch
	url string
}

// NewBouncer starts a PgBouncer in front of a database and returns once it takes connections.
func NewBouncer(databaseURL string) (*Bouncer, error) {
	program, err := Find("pgbouncer")
	if err != nil {
		return nil, err
	}
	database, err := pgconn.ParseConfig(databaseURL)
	if err != nil {
		return nil, err
	}
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	s, err := newScratch(`kill -KILL "$(cat pid)"`)
	if err != nil {
		return nil, err
	}
	b := &Bouncer{scratch: s, url: loopbackURL(port, database.User, database.Database)}
	if err := b.start(program, database, port); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

func (b *Bouncer) start(program string, database *pgconn.Config, port int) error {
	var password string
	if database.Password != "" {
		password = " password=" + database.Password
	}
	settings := fmt.Appendf(nil, bouncerSettings, database.Host, database.Port, database.User, password, port)
	if err := os.WriteFile(filepath.Join(b.dir, "pgbouncer.ini"), settings, 0o644); err != nil {
		return err
	}
	if err := b.run(program, "--daemon", "pgbouncer.ini"); err != nil {
		return err
	}
	// PgBouncer gives no signal that it listens.
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if conn, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
			return conn.Close()
		}
	}
	log, _ := os.ReadFile(filepath.Join(b.dir, "log"))
	return fmt.Errorf("pgbouncer does not listen:\n%s", log)
}

// URL names the database through PgBouncer.
func (b *Bouncer) URL() string { return b.url }
