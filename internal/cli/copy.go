package cli

import (
	"context"

	"github.com/hookline-dev/hookline/internal/store"
)

type copyCommand struct {
	To string `required:"" placeholder:"URL" help:"The postgres:// URL of a database that holds no Hookline data."`
	DataDir
}

func (c *copyCommand) Run(ctx context.Context, streams *Streams) error {
	rows, err := withProgress(ctx, streams, func(progress store.Progress) (map[string]int64, error) {
		return store.Copy(ctx, c.dir(), c.To, progress)
	})
	if err != nil {
		return err
	}
	return streams.printf(`Copied %s, %s, %s and %s.
Start 'hookline serve --database' with the same --secret-key and --admin-key as before; keys that were generated are in %s.
Do not start the SQLite server as well: both would send what is waiting.`,
		count(int(rows["endpoints"]), "endpoint", "endpoints"), count(int(rows["events"]), "event", "events"),
		count(int(rows["deliveries"]), "waiting delivery", "waiting deliveries"), count(int(rows["attempts"]), "attempt", "attempts"), c.dir())
}
