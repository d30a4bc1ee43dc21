package server

import (
	"context"

	"github.com/hookline-dev/hookline/wire"
)

// status describes the whole service.
func (s *Server) status(ctx context.Context) (wire.Status, error) {
	status, err := s.manage.Status(ctx)
	if err != nil {
		return status, err
	}
	// The application's database may be away while ours is fine.
	if status.Outbox, err = s.outboxStatus(ctx); err != nil {
		status.Outbox, status.OutboxError = nil, err.Error()
	}
	return status, nil
}
