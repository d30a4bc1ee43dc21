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
	s.repeatAt(unhurried, "expiry", nil, (&jobs.Expiry{Store: s.store}).Step)
	if !s.store.Shared() {
		s.watchReserve()
	}
	if mailer != nil {
		s.repeat("mail", s.store.MailSaved, func(ctx context.Context) (bool, error) { return mailer.SendNext(ctx, s.store, s.Log) })
	}
}

// A pace says how long to rest between steps, which leaves the database to publishing. behind is for how long there
// has been more to do.
type pace func(took, behind time.Duration) time.Duration

func brisk(took, _ time.Duration) time.Duration { return took / 2 }

// unhurried gives way to a burst of traffic, and speeds up the longer it has been behind, so that it catches up under
// any lasting load.
func unhurried(took, behind time.Duration) time.Duration {
	return time.Duration(float64(took) * 5 / (1 + behind.Minutes()))
}

type stepFunc = func(context.Context) (more bool, err error)

// repeat takes steps until the server stops.
func (s *Server) repeat(name string, wake <-chan struct{}, step stepFunc) {
	s.repeatAt(brisk, name, wake, step)
}

func (s *Server) repeatAt(restFor pace, name string, wake <-chan struct{}, step stepFunc) {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for failing, caughtUp := false, time.Now(); ctx.Err() == nil; {
			began := time.Now()
			more, err := step(ctx)
			if err != nil && !failing && ctx.Err() == nil {
				s.Log.Warn("background work failed, and will be tried again", "work", name, "error", err)
			}
			rest, signal := lookEvery, wake
			if failing = err != nil; failing {
				signal = nil
			} else if more {
				rest, signal = min(restFor(time.Since(began), time.Since(caughtUp)), lookEvery), nil
			} else {
				caughtUp = time.Now()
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
