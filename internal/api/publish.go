package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/hookline-dev/hookline/internal/publish"
	"github.com/hookline-dev/hookline/internal/strictjson"
	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

func (a *API) addPublishRoutes() {
	Add(a, Operation{Pattern: "POST /v1/events", ID: "publish", Summary: "Publish an event", Access: ForPublisher, Status: http.StatusAccepted},
		func(ctx context.Context, r *Request, _ None, body verbatim[wire.Publish]) (verbatim[wire.Receipt], error) {
			event, err := strictjson.Publish(body)
			if err != nil {
				return nil, err
			}
			if event.Workspace != "" {
				return nil, webhook.Invalid("workspace", "is a field of batches only: send the %s header", wire.HeaderWorkspace)
			}
			return a.publish(ctx, r, publish.Request{Events: []wire.Publish{event}})
		})
	Add(a, Operation{Pattern: "POST /v1/events/batch", ID: "publishBatch", Summary: "Publish up to 1,000 events, all or nothing", Access: ForPublisher, Status: http.StatusAccepted},
		func(ctx context.Context, r *Request, _ None, body verbatim[wire.Batch]) (verbatim[wire.Receipts], error) {
			events, faults, err := strictjson.Batch(body)
			if err != nil {
				return nil, err
			}
			if len(events) == 0 {
				return nil, webhook.Invalid("events", "is missing or empty: give 1 to %d events", wire.MaxBatchEvents)
			}
			return a.publish(ctx, r, publish.Request{Events: events, Faults: faults, Batch: true})
		})
}

func (a *API) publish(ctx context.Context, r *Request, request publish.Request) ([]byte, error) {
	workspace := r.Header.Get(wire.HeaderWorkspace)
	for i := range request.Events {
		request.Events[i].Workspace = cmp.Or(request.Events[i].Workspace, workspace)
	}
	request.Once = r.once
	receipts, err := a.publisher.Publish(ctx, request)
	if err != nil {
		return nil, err
	}
	return publish.Render(receipts, request.Batch), nil
}
