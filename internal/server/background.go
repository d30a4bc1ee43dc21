package server

import (
	"context"
	"sync"
	"time"

	"github.com/hookline-dev/hookline/internal/jobs"
	"github.com/hookline-dev/hookline/internal/notify"
)

// lookEvery is how often idle background work looks for what has fallen due, or was stored by another node.
const lookEvery = 500 * time.Millisecond

func (s *Server) startBackground(mailer *notify.Mailer) {
	s.repeat("jobs", s.store.JobSaved, func(ctx context.Context) (bool, error) { return jobs.Step(ctx, s.store) })
	s.repeat("expiry", nil, (&jobs.Expiry{Store: s.store}).Step)
	if !s.store.Shared() {
		s.watchReserve()
	}
	if mailer != nil {
		s.repeat("mail", s.store.MailSaved, func(ctx context.Context) (bool, error) { return mailer.SendNext(ctx, s.store, s.Log) })
	}
}

// repeat takes steps until the server stops. While there is more to do it rests for half the time that a step took,
// which leaves the database to publishing in between.
func (s *Server) repeat(name string, wake <-chan struct{}, step func(context.Context) (more bool, err error)) {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for failing := false; ctx.Err() == nil; {
			began := time.Now()
			more, err := step(ctx)
			if err != nil && !failing && ctx.Err() == nil {
				s.Log.Warn("background work failed, and will be tried again", "work", name, "error", err)
			}
			rest, signal := lookEvery, wake
			if failing = err != nil; failing {
				signal = nil
			} else if more {
				rest, signal = min(time.Since(began)/2, lookEvery), nil
			}
			select {
			case <-time.After(rest):
			case <-signal:
			case <-ctx.Done():
			}
		}
	})
	s.onStop(func() {
		stop()
		running.Wait()
	})
}
