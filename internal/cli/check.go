package cli

import (
	"context"
	"errors"

	"github.com/hookline-dev/hookline/internal/store"
)

type checkCommand struct {
	File string `arg:"" optional:"" help:"A backup to check, in place of the server's data."`
	SealedData
	Database string `placeholder:"URL" help:"A postgres:// URL, in place of SQLite."`
}

func (c *checkCommand) Run(ctx context.Context, streams *Streams) error {
	settings, err := c.settings(c.Database)
	if err != nil {
		return err
	}
	report, err := withProgress(ctx, streams, func(progress store.Progress) (store.Report, error) {
		return store.Check(ctx, settings, c.File, progress)
	})
	if err != nil {
		return err
	}
	for _, problem := range report.Problems {
		if err := streams.printf("%s", problem); err != nil {
			return err
		}
	}
	if len(report.Problems) > 0 {
		return errors.New("the data is damaged: keep a copy of it, and restore a backup that passes this check")
	}
	return streams.printf("No damage in %s, %s, %s, %s and %s.",
		count(report.Workspaces, "workspace", "workspaces"), count(report.Endpoints, "endpoint", "endpoints"), count(report.Events, "event", "events"),
		count(report.Waiting, "waiting delivery", "waiting deliveries"), count(report.Attempts, "attempt", "attempts"))
}
