package server

import (
	"context"
	"sync"
	"time"

	"github.com/hookline-dev/hookline/internal/api"
	"github.com/hookline-dev/hookline/internal/manage"
	"github.com/hookline-dev/hookline/internal/outbox"
	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

// OutboxSettings names an application's outbox.
type OutboxSettings struct {
	Outbox string `placeholder:"URL" help:"An application's PostgreSQL, whose hookline_outbox rows become events."`
}

// outboxState is what the server keeps of a running outbox.
type outboxState struct{ table *outbox.Outbox }

// The application's database may hang, and must not take our own answers with it.
const (
	outboxStatusTimeout = 2 * time.Second
	outboxCallTimeout   = 20 * time.Second
)

func (s *Server) startOutbox(context.Context) (err error) {
	if s.Outbox == "" {
		return nil
	}
	if s.outbox.table, err = outbox.Open(s.Outbox); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { s.outbox.table.Drain(ctx, s.publisher.Publish, s.Log) })
	s.onStop(func() {
		stop()
		running.Wait()
		s.outbox.table.Close()
	})
	return nil
}

// outboxStatus gives nil without an outbox.
func (s *Server) outboxStatus(ctx context.Context) (status *wire.OutboxStatus, err error) {
	if s.outbox.table == nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, outboxStatusTimeout)
	defer cancel()
	status = new(wire.OutboxStatus)
	if *status, err = s.outbox.table.Status(ctx); err != nil {
		return nil, err
	}
	return status, nil
}

func (s *Server) addOutboxRoutes(a *api.API) {
	api.Add(a, api.Operation{Pattern: "GET /v1/outbox", ID: "getOutbox", Summary: "Show the outbox's lag and the rows set aside", Access: api.ForAdmin},
		func(ctx context.Context, _ *api.Request, _, _ api.None) (wire.OutboxReport, error) {
			return askOutbox(ctx, s.outbox.table, s.outbox.table.Report)
		})
	api.Add(a, api.Operation{Pattern: "POST /v1/outbox/retry", ID: "retryOutbox", Summary: "Put outbox rows that were set aside back in line", Access: api.ForAdmin},
		func(ctx context.Context, _ *api.Request, _ api.None, in wire.OutboxRetry) (out wire.OutboxRetried, err error) {
			if err := webhook.CheckList("ids", in.IDs, webhook.CheckName); err != nil {
				return out, err
			}
			retry := func(ctx context.Context) (wire.OutboxRetried, error) { return s.outbox.table.Retry(ctx, in.IDs) }
			if out, err = askOutbox(ctx, s.outbox.table, retry); err != nil {
				return out, err
			}
			return manage.Remember(ctx, s.manage, out)
		})
}

// askOutbox shows the operator the cause of a failure, which lies in their own database.
func askOutbox[T any](ctx context.Context, table *outbox.Outbox, ask func(context.Context) (T, error)) (answer T, err error) {
	if table == nil {
		return answer, webhook.Refuse(wire.NotFound, "this server drains no outbox: start it with --outbox URL")
	}
	ctx, cancel := context.WithTimeout(ctx, outboxCallTimeout)
	defer cancel()
	if answer, err = ask(ctx); err != nil {
		return answer, webhook.Refuse(wire.Unavailable, "%v", err)
	}
	return answer, nil
}
