package server

import (
	"context"

	"github.com/hookline-dev/hookline/wire"
)

// OutboxSettings names an application's outbox.
type OutboxSettings struct{}

// outboxState is what the server keeps of a running outbox.
type outboxState struct{}

func (s *Server) startOutbox(context.Context) error { return nil }

// outboxStatus gives nil without an outbox.
func (s *Server) outboxStatus(context.Context) (*wire.OutboxStatus, error) { return nil, nil }
