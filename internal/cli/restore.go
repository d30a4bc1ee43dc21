package cli

import (
	"context"

	"github.com/hookline-dev/hookline/internal/store"
)

type restoreCommand struct {
	File string `arg:"" help:"A file that 'hookline backup' wrote."`
	SealedData
	SQLiteOnly
	Force bool `env:"-" help:"Set aside the database that is in --data, if there is one."`
}

func (c *restoreCommand) Run(ctx context.Context, streams *Streams) error {
	if err := c.refusePostgres("pg_restore, and start the first node with --paused"); err != nil {
		return err
	}
	settings, err := c.settings("")
	if err != nil {
		return err
	}
	kept, err := withProgress(ctx, streams, func(progress store.Progress) (string, error) {
		return store.Restore(ctx, settings, c.File, c.Force, progress)
	})
	if err != nil {
		return err
	}
	if kept != "" {
		streams.notef("The database that was there is now %s.", kept)
	}
	return streams.printf("Restored into %s, with sending paused. Start the server, and run 'hookline resume' if it is to send to real receivers.", settings.Dir)
}
