package client

import (
	"context"
	"net/http"

	"github.com/hookline-dev/hookline/wire"
)

// Outbox describes the outbox that the server drains.
func (c *Client) Outbox(ctx context.Context) (wire.OutboxReport, error) {
	return get[wire.OutboxReport](ctx, c, at("/v1/outbox"))
}

// RetryOutbox puts rows that were set aside back in line: those with these ids, or all for nil.
func (c *Client) RetryOutbox(ctx context.Context, ids []string) (wire.OutboxRetried, error) {
	return call[wire.OutboxRetried](ctx, c, http.MethodPost, at("/v1/outbox/retry"), wire.OutboxRetry{IDs: ids})
}
