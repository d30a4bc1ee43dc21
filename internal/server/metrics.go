package server

import (
	"context"
	"net/http"
	"time"

	"github.com/hookline-dev/hookline/internal/api"
	"github.com/hookline-dev/hookline/internal/manage"
	"github.com/hookline-dev/hookline/internal/metrics"
	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

// serveMetrics serves /metrics to the admin key, and to anyone on its own port.
func (s *Server) serveMetrics(a *api.API) error {
	scrape := s.metrics.Handler(metrics.Sources{
		Now: func() time.Time { return s.store.Now().Time() }, Moving: s.dispatcher.Moving, Vitals: s.manage.Vitals, Outbox: s.outboxStatus,
		Room: func(ctx context.Context) (int64, bool, error) {
			room, err := s.room(s.store.Read(ctx))
			return room, room != unlimited, err
		},
	})
	a.Handle("GET /metrics", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		credential, err := s.manage.Authenticate(r.Context(), api.Bearer(r))
		switch {
		case err != nil:
			a.Fail(w, api.Native, err)
		case credential.Role != manage.Admin:
			a.Fail(w, api.Native, webhook.Refuse(wire.Forbidden, "metrics are the operator's: use the admin key, or --metrics-listen"))
		default:
			scrape.ServeHTTP(w, r)
		}
	}))
	if s.MetricsListen == "" {
		return nil
	}
	listener, err := s.listenOn("--metrics-listen", s.MetricsListen)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", scrape)
	s.serve(listener, mux)
	s.Log.Info("serving metrics with no key", "address", listener.Addr())
	return nil
}
