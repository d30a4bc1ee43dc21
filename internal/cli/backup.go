package cli

import (
	"context"

	"github.com/hookline-dev/hookline/internal/store"
)

type backupCommand struct {
	File string `arg:"" help:"The file to write."`
	DataDir
	SQLiteOnly
	Force bool `env:"-" help:"Replace the file if it exists."`
}

func (c *backupCommand) Run(ctx context.Context, streams *Streams) error {
	if err := c.refusePostgres("pg_dump"); err != nil {
		return err
	}
	size, err := withProgress(ctx, streams, func(progress store.Progress) (int64, error) {
		return store.Backup(ctx, c.dir(), c.File, c.Force, progress)
	})
	if err != nil {
		return err
	}
	return streams.printf("Wrote %s (%.1f MiB). It does not hold the secret key, which a restore needs: keep that somewhere else.",
		c.File, float64(size)/(1<<20))
}
