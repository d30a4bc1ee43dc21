package cli

import (
	"context"
	"strings"

	"github.com/hookline-dev/hookline/internal/store"
)

type rekeyCommand struct {
	SealedData
	Database string `placeholder:"URL" help:"A postgres:// URL, in place of SQLite."`
}

func (rekeyCommand) Help() string {
	return "First restart every server with the new key ahead of the old one. With several nodes, give all of them the new key in second place before that. " +
		"Servers keep running while this works, and afterwards the old key can be removed."
}

func (c *rekeyCommand) Run(ctx context.Context, streams *Streams) error {
	settings, err := c.settings(c.Database)
	if err != nil {
		return err
	}
	done, err := withProgress(ctx, streams, func(progress store.Progress) (store.Rekeyed, error) {
		return store.Rekey(ctx, settings, progress)
	})
	if err != nil {
		return err
	}
	id := settings.Ring.IDs()[0]
	if len(done.Retired) == 0 {
		return streams.printf("Everything is sealed under the first key (%s) already. To change keys, put the new one first: see 'hookline rekey --help'.", id)
	}
	return streams.printf("Resealed %s under the first key (%s), and retired %s. Servers now need only the first key; earlier backups still need the old one.",
		count(done.Resealed, "value", "values"), id, strings.Join(done.Retired, ", "))
}
