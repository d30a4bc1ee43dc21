package client

import (
	"context"
	"net/http"

	"github.com/hookline-dev/hookline/wire"
)

// CreateEndpoint adds an endpoint. Its secret is never shown again.
func (c *Client) CreateEndpoint(ctx context.Context, fields wire.EndpointFields) (wire.EndpointWithSecret, error) {
	return call[wire.EndpointWithSecret](ctx, c, http.MethodPost, at("/v1/webhooks"), fields)
}

// GetEndpoint reads an endpoint.
func (c *Client) GetEndpoint(ctx context.Context, id string) (wire.Endpoint, error) {
	answer, err := get[wire.EndpointAnswer](ctx, c, at("/v1/webhooks/%s", id))
	return answer.Endpoint, err
}

// ListEndpoints reads a page of endpoints, oldest first.
func (c *Client) ListEndpoints(ctx context.Context, query wire.EndpointQuery) (wire.List[wire.Endpoint], error) {
	return get[wire.List[wire.Endpoint]](ctx, c, at("/v1/webhooks").with(query))
}

// UpdateEndpoint changes the fields given.
func (c *Client) UpdateEndpoint(ctx context.Context, id string, fields wire.EndpointFields) (wire.Endpoint, error) {
	answer, err := call[wire.EndpointAnswer](ctx, c, http.MethodPatch, at("/v1/webhooks/%s", id), fields)
	return answer.Endpoint, err
}

// DeleteEndpoint deletes an endpoint with its waiting deliveries and its log.
func (c *Client) DeleteEndpoint(ctx context.Context, id string) error {
	return remove(ctx, c, at("/v1/webhooks/%s", id))
}

// RotateSecret gives an endpoint a new signing secret.
func (c *Client) RotateSecret(ctx context.Context, id string, rotation wire.Rotation) (wire.EndpointWithSecret, error) {
	return call[wire.EndpointWithSecret](ctx, c, http.MethodPost, at("/v1/webhooks/%s/rotate-secret", id), rotation)
}

// TestEndpoint makes one attempt now. A receiver's failure is the attempt's outcome, not an error.
func (c *Client) TestEndpoint(ctx context.Context, id string, test wire.TestSend) (wire.Attempt, error) {
	answer, err := call[wire.AttemptAnswer](ctx, c.patient(), http.MethodPost, at("/v1/webhooks/%s/test", id), test)
	return answer.Attempt, err
}

// ListAttempts reads a page of an endpoint's log, newest first.
func (c *Client) ListAttempts(ctx context.Context, id string, query wire.AttemptQuery) (wire.List[wire.Attempt], error) {
	return get[wire.List[wire.Attempt]](ctx, c, at("/v1/webhooks/%s/attempts", id).with(query))
}

// ListDeliveries reads a page of the events that an endpoint waits for or has missed.
func (c *Client) ListDeliveries(ctx context.Context, id string, query wire.DeliveryQuery) (wire.List[wire.Delivery], error) {
	return get[wire.List[wire.Delivery]](ctx, c, at("/v1/webhooks/%s/deliveries", id).with(query))
}

// StartReplay starts a job that sends events to an endpoint again.
func (c *Client) StartReplay(ctx context.Context, id string, replay wire.StartReplay) (wire.Replay, error) {
	answer, err := call[wire.ReplayAnswer](ctx, c, http.MethodPost, at("/v1/webhooks/%s/replay", id), replay)
	return answer.Replay, err
}

// GetReplay reads a replay's progress.
func (c *Client) GetReplay(ctx context.Context, id, replayID string) (wire.Replay, error) {
	answer, err := get[wire.ReplayAnswer](ctx, c, at("/v1/webhooks/%s/replays/%s", id, replayID))
	return answer.Replay, err
}

// CancelReplay stops a replay.
func (c *Client) CancelReplay(ctx context.Context, id, replayID string) (wire.Replay, error) {
	answer, err := call[wire.ReplayAnswer](ctx, c, http.MethodDelete, at("/v1/webhooks/%s/replays/%s", id, replayID), nil)
	return answer.Replay, err
}
