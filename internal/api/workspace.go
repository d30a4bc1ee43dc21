package api

import (
	"context"
	"net/http"
	"strconv"

	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

func inWorkspace(pattern, id, summary string) Operation {
	return Operation{Pattern: pattern, ID: id, Summary: summary, Access: InWorkspace}
}

func (op Operation) accepted() Operation {
	op.Status = http.StatusAccepted
	return op
}

func (a *API) addWorkspaceRoutes() {
	m := a.Manage
	Add(a, inWorkspace("POST /v1/webhooks", "createEndpoint", "Create an endpoint"),
		func(ctx context.Context, r *Request, _ None, in wire.EndpointFields) (wire.EndpointWithSecret, error) {
			return m.CreateEndpoint(ctx, r.Call, in)
		})
	Add(a, inWorkspace("GET /v1/webhooks", "listEndpoints", "List endpoints, oldest first"),
		func(ctx context.Context, r *Request, q wire.EndpointQuery, _ None) (wire.List[wire.Endpoint], error) {
			return m.Endpoints(ctx, r.Call, q)
		})
	Add(a, inWorkspace("GET /v1/webhooks/{id}", "getEndpoint", "Get an endpoint"),
		func(ctx context.Context, r *Request, _ None, _ None) (wire.EndpointAnswer, error) {
			return m.Endpoint(ctx, r.Call, r.ID())
		})
	Add(a, inWorkspace("PATCH /v1/webhooks/{id}", "updateEndpoint", "Change the fields given"),
		func(ctx context.Context, r *Request, _ None, in wire.EndpointFields) (wire.EndpointAnswer, error) {
			return m.UpdateEndpoint(ctx, r.Call, r.ID(), in)
		})
	Add(a, inWorkspace("DELETE /v1/webhooks/{id}", "deleteEndpoint", "Delete an endpoint, its waiting deliveries and its log"),
		func(ctx context.Context, r *Request, _ None, _ None) (wire.Deleted, error) {
			return m.DeleteEndpoint(ctx, r.Call, r.ID())
		})
	Add(a, inWorkspace("POST /v1/webhooks/{id}/rotate-secret", "rotateSecret", "Replace the signing secret"),
		func(ctx context.Context, r *Request, _ None, in wire.Rotation) (wire.EndpointWithSecret, error) {
			return m.RotateSecret(ctx, r.Call, r.ID(), in)
		})
	Add(a, inWorkspace("POST /v1/webhooks/{id}/test", "testEndpoint", "Send a test event now"),
		func(ctx context.Context, r *Request, _ None, in wire.TestSend) (wire.AttemptAnswer, error) {
			return m.Test(ctx, r.Call, r.ID(), in)
		})
	Add(a, inWorkspace("GET /v1/webhooks/{id}/attempts", "listAttempts", "List attempts, newest first"),
		func(ctx context.Context, r *Request, q wire.AttemptQuery, _ None) (wire.List[wire.Attempt], error) {
			return m.Attempts(ctx, r.Call, r.ID(), q)
		})
	Add(a, inWorkspace("GET /v1/webhooks/{id}/deliveries", "listDeliveries", "List waiting or missed deliveries"),
		func(ctx context.Context, r *Request, q wire.DeliveryQuery, _ None) (wire.List[wire.Delivery], error) {
			return m.Deliveries(ctx, r.Call, r.ID(), q)
		})
	Add(a, inWorkspace("POST /v1/webhooks/{id}/replay", "startReplay", "Send events again").accepted(),
		func(ctx context.Context, r *Request, _ None, in wire.StartReplay) (wire.ReplayAnswer, error) {
			return m.StartReplay(ctx, r.Call, r.ID(), in)
		})
	Add(a, inWorkspace("GET /v1/webhooks/{id}/replays/{replayId}", "getReplay", "See how far a replay is"),
		func(ctx context.Context, r *Request, _ None, _ None) (wire.ReplayAnswer, error) {
			return m.Replay(ctx, r.Call, r.ID(), r.PathValue("replayId"))
		})
	Add(a, inWorkspace("DELETE /v1/webhooks/{id}/replays/{replayId}", "stopReplay", "Stop a replay"),
		func(ctx context.Context, r *Request, _ None, _ None) (wire.ReplayAnswer, error) {
			return m.StopReplay(ctx, r.Call, r.ID(), r.PathValue("replayId"))
		})

	Add(a, inWorkspace("GET /v1/events", "listEvents", "List events, or follow them as a feed"),
		func(ctx context.Context, r *Request, q wire.EventQuery, _ None) (verbatim[wire.List[wire.Event]], error) {
			page, err := m.Events(ctx, r.Call, q)
			return renderEvents(page), err
		})
	Add(a, inWorkspace("GET /v1/events/{id}", "getEvent", "Get an event"),
		func(ctx context.Context, r *Request, _ None, _ None) (verbatim[wire.Event], error) {
			event, err := m.Event(ctx, r.Call, r.ID())
			if err != nil {
				return nil, err
			}
			return webhook.StandardEnvelope.Append(nil, event), nil
		})
	Add(a, inWorkspace("GET /v1/events/{id}/deliveries", "listEventDeliveries", "See how an event fares at each endpoint"),
		func(ctx context.Context, r *Request, _ None, _ None) (wire.List[wire.EventDelivery], error) {
			return m.EventDeliveries(ctx, r.Call, r.ID())
		})
	Add(a, inWorkspace("GET /v1/event-types", "listEventTypes", "List the declared event types"),
		func(_ context.Context, r *Request, _ None, _ None) (wire.List[wire.EventType], error) {
			return m.EventTypes(r.Call), nil
		})
}

// renderEvents writes each event byte for byte as it is delivered, which an encoder would not.
func renderEvents(page wire.List[*webhook.Event]) []byte {
	size := 128
	for _, event := range page.Data {
		size += event.Size + 256
	}
	body := append(make([]byte, 0, size), `{"data":[`...)
	for i, event := range page.Data {
		if i > 0 {
			body = append(body, ',')
		}
		body = webhook.StandardEnvelope.Append(body, event)
	}
	next := "null"
	if page.Next != nil {
		next = strconv.Quote(*page.Next)
	}
	return append(body, `],"next":`+next+"}\n"...)
}
