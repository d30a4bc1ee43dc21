package cli

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/hookline-dev/hookline/internal/seal"
	"github.com/hookline-dev/hookline/internal/server"
	"github.com/hookline-dev/hookline/internal/store"
)

// DataCommands look after the data. They open the database themselves, and call no server.
type DataCommands struct {
	Backup  backupCommand  `cmd:"" group:"Data" help:"Write a SQLite server's data to a file, while it runs." example:"hookline backup /backups/hookline-monday.db"`
	Restore restoreCommand `cmd:"" group:"Data" help:"Put a backup in place, with sending paused." example:"hookline restore /backups/hookline-monday.db"`
	Check   checkCommand   `cmd:"" group:"Data" help:"Look for damage in the data, or in a backup." example:"hookline check\nhookline check /backups/hookline-monday.db"`
	Copy    copyCommand    `cmd:"" group:"Data" help:"Copy a stopped SQLite server's data to PostgreSQL." example:"hookline copy --to postgres://hookline@db/hookline"`
	Rekey   rekeyCommand   `cmd:"" group:"Data" help:"Seal all secrets under the first secret key, and retire the others." example:"hookline rekey --secret-key $NEW --secret-key $OLD"`
}

// DataDir is the flag that finds a server's files.
type DataDir struct {
	Data string `placeholder:"DIR" help:"The server's data directory. The default is ./hookline-data, then /var/lib/hookline."`
}

func (d DataDir) dir() string { return (&Connection{Data: d.Data}).dataDir() }

// SQLiteOnly catches a shell that is set up for PostgreSQL, where a data directory would be stale or unused.
type SQLiteOnly struct {
	Database string `hidden:""`
}

func (s SQLiteOnly) refusePostgres(tool string) error {
	if s.Database != "" {
		return fmt.Errorf("this command is for SQLite, and --database or HOOKLINE_DATABASE names a PostgreSQL: use %s", tool)
	}
	return nil
}

// SealedData is the flags of a command that opens secrets.
type SealedData struct {
	DataDir
	SecretKey []string `placeholder:"KEY" help:"The server's secret keys, in its order. The default is secret.key in --data."`
}

func (d SealedData) settings(databaseURL string) (settings store.Settings, err error) {
	settings = store.Settings{Dir: d.dir(), URL: databaseURL, Now: time.Now, Log: slog.New(slog.DiscardHandler)}
	if len(d.SecretKey) == 0 && databaseURL == "" {
		if d.SecretKey, err = server.ReadSecretKeys(settings.Dir); err != nil {
			return settings, err
		}
	}
	settings.Ring, err = seal.NewRing(d.SecretKey...)
	return settings, err
}

// withProgress runs a long task. A person sees a bar for each of its steps, and a log gets a line now and then.
func withProgress[T any](ctx context.Context, streams *Streams, task func(store.Progress) (T, error)) (T, error) {
	m := &meter{streams: streams, watched: isTerminal(streams.Err), logged: time.Now()}
	result, err := task(m.report)
	if m.clear(); err != nil && ctx.Err() != nil {
		err = ctx.Err() // each database has its own words for an interrupt
	}
	return result, err
}

type meter struct {
	streams *Streams
	watched bool
	logged  time.Time
	step    string
	bar     *progressbar.ProgressBar
}

const logProgressEvery = 5 * time.Second

func (m *meter) report(step string, done, total int64) {
	if !m.watched {
		if time.Since(m.logged) < logProgressEvery {
			return
		}
		if m.logged = time.Now(); total > 0 {
			step += fmt.Sprintf(": %.0f%%", 100*float64(done)/float64(total))
		}
		m.streams.notef("%s", step)
		return
	}
	if step != m.step {
		if m.clear(); total == 0 {
			total = -1 // a spinner
		}
		m.step, m.bar = step, progressbar.NewOptions64(total, progressbar.OptionSetWriter(m.streams.Err),
			progressbar.OptionSetDescription(step), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	_ = m.bar.Set64(done)
}

func (m *meter) clear() {
	if m.bar != nil {
		_ = m.bar.Finish()
	}
}
