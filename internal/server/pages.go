package server

import (
	"context"

	"github.com/hookline-dev/hookline/internal/api"
	"github.com/hookline-dev/hookline/internal/jobs"
	"github.com/hookline-dev/hookline/internal/portal"
)

// addPages serves the portal and the API reference, and keeps the sums behind the portal's charts.
func (s *Server) addPages(a *api.API, spec []byte) {
	a.Handle("/portal/", portal.New(s.manage, s.status, s.Log))
	a.Handle("GET /docs", portal.Reference(spec))
	s.repeat("traffic", nil, func(ctx context.Context) (bool, error) { return jobs.SumTraffic(ctx, s.store) })
}
