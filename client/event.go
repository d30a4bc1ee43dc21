package client

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/hookline-dev/hookline/wire"
)

// Event is a kept event.
type Event struct {
	wire.Event
	// Body is the whole event, byte for byte as it is delivered under the standard envelope.
	Body []byte `json:"-"`
}

// UnmarshalJSON reads the fields and keeps the text.
func (e *Event) UnmarshalJSON(text []byte) error {
	e.Body = bytes.Clone(text)
	return json.Unmarshal(text, &e.Event)
}

// GetEvent reads an event.
func (c *Client) GetEvent(ctx context.Context, id string) (Event, error) {
	return get[Event](ctx, c, at("/v1/events/%s", id))
}

// ListEvents reads a page of events, newest first. With Order "asc" it is a feed, which Wait holds open.
func (c *Client) ListEvents(ctx context.Context, query wire.EventQuery) (wire.List[Event], error) {
	return get[wire.List[Event]](ctx, c.patient(), at("/v1/events").with(query))
}

// ListEventDeliveries says how an event fares at each endpoint.
func (c *Client) ListEventDeliveries(ctx context.Context, id string) (wire.List[wire.EventDelivery], error) {
	return get[wire.List[wire.EventDelivery]](ctx, c, at("/v1/events/%s/deliveries", id))
}

// ListEventTypes reads the declared types that the caller may see.
func (c *Client) ListEventTypes(ctx context.Context) (wire.List[wire.EventType], error) {
	return get[wire.List[wire.EventType]](ctx, c, at("/v1/event-types"))
}

// DeleteEvent cancels an event, and erases its payload and kept responses.
func (c *Client) DeleteEvent(ctx context.Context, id string) error {
	return remove(ctx, c, at("/v1/events/%s", id))
}

// CancelEvents starts a job that cancels events in bulk.
func (c *Client) CancelEvents(ctx context.Context, events wire.CancelEvents) (wire.Cancellation, error) {
	answer, err := call[wire.CancellationAnswer](ctx, c, http.MethodPost, at("/v1/events/cancel"), events)
	return answer.Job, err
}

// GetCancellation reads that job's progress.
func (c *Client) GetCancellation(ctx context.Context, id string) (wire.Cancellation, error) {
	answer, err := get[wire.CancellationAnswer](ctx, c, at("/v1/cancellations/%s", id))
	return answer.Job, err
}
