package cli

import (
	"context"
	"time"

	"github.com/hookline-dev/hookline/client"
)

const jobRunning = "running"

// follow polls a job of the server until it ends.
func (s *Streams) follow(ctx context.Context, poll func() (progress string, running bool, err error)) error {
	bar := s.progress("", -1)
	defer bar.Close()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		if err := sleep(ctx, pause); err != nil {
			return err
		}
		progress, running, err := poll()
		if err != nil || !running {
			return err
		}
		bar.Describe(progress)
	}
}

// persist repeats a step for as long as it fails for a passing reason, and says so once.
func (s *Streams) persist(ctx context.Context, who string, step func() error) error {
	for failures := 0; ; failures++ {
		err := step()
		if err == nil && failures > 0 {
			s.notef("The %s is back.", who)
		}
		if !client.Temporary(err) || ctx.Err() != nil {
			return err
		}
		if failures == 0 {
			s.notef("Waiting for the %s: %s", who, err)
		}
		if err := sleep(ctx, client.RetryDelay(min(failures, 3), err)); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
