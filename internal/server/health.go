package server

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/hookline-dev/hookline/internal/api"
	"github.com/hookline-dev/hookline/internal/publish"
	"github.com/hookline-dev/hookline/internal/store"
	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

func (s *Server) addHealthRoutes(a *api.API) {
	ok := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Write([]byte(`{"status":"ok"}` + "\n"))
	}
	probe := &commitProbe{store: s.store}
	a.Handle("GET /healthz", http.HandlerFunc(ok))
	a.Handle("GET /readyz", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch room, _ := s.room(s.store.Read(r.Context())); {
		case !probe.passes():
			a.Fail(w, api.Native, webhook.Refuse(wire.Unavailable, "the database takes no commit: see the server's log"))
		case room <= 0:
			a.Fail(w, api.Native, publish.ErrNoRoom)
		case !s.dispatcher.Moving():
			a.Fail(w, api.Native, webhook.Refuse(wire.Unavailable, "dispatch is not moving: see the server's log"))
		default:
			ok(w, r)
		}
	}))
}

// commitProbe makes a real commit. The route needs no key, so probes are spaced out and concurrent callers share one.
type commitProbe struct {
	store   *store.Store
	mu      sync.Mutex
	running *probeRun
}

type probeRun struct {
	done chan struct{}
	err  error
}

const (
	probeSpacing = 20 * time.Millisecond
	probeTimeout = 2 * time.Second
)

func (p *commitProbe) passes() bool {
	p.mu.Lock()
	run := p.running
	if run == nil {
		run = &probeRun{done: make(chan struct{})}
		p.running = run
		time.AfterFunc(probeSpacing, func() { p.run(run) })
	}
	p.mu.Unlock()
	select {
	case <-run.done:
		return run.err == nil
	case <-time.After(probeTimeout):
		return false
	}
}

func (p *commitProbe) run(run *probeRun) {
	run.err = p.store.Write(context.Background(), func(tx *store.Tx) error {
		tx.Tick()
		return nil
	})
	p.mu.Lock()
	p.running = nil
	p.mu.Unlock()
	close(run.done)
}
