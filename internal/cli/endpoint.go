package cli

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/hookline-dev/hookline/wire"
)

type endpointCommand struct {
	Connection
	Create       endpointCreate       `cmd:"" aliases:"add" help:"Add an endpoint, and print its signing secret once." example:"hookline endpoint create -w acme https://acme.example/hooks --events 'order.*'\nhookline endpoint create -w acme https://acme.example/big --filter 'data.total > 100' --ordered"`
	List         endpointList         `cmd:"" aliases:"ls" help:"List endpoints, oldest first." example:"hookline endpoint list -w acme"`
	Get          endpointGet          `cmd:"" aliases:"show" help:"Show an endpoint and its health." example:"hookline endpoint get WH_ID -w acme"`
	Update       endpointUpdate       `cmd:"" aliases:"set" help:"Change the fields given." example:"hookline endpoint update WH_ID -w acme --enabled --rate-limit 50\nhookline endpoint update WH_ID -w acme --events '*' --filter ''"`
	Delete       endpointDelete       `cmd:"" aliases:"remove,rm" help:"Delete an endpoint with its waiting deliveries and its log." example:"hookline endpoint delete WH_ID -w acme"`
	Test         endpointTest         `cmd:"" help:"Send an example now. Fails unless it is delivered." example:"hookline endpoint test WH_ID -w acme --type order.paid"`
	Rotate       endpointRotate       `cmd:"" aliases:"rotate-secret" help:"Give an endpoint a new signing secret." example:"hookline endpoint rotate WH_ID -w acme --overlap 1h"`
	Attempts     endpointAttempts     `cmd:"" aliases:"log" help:"List attempts, newest first." example:"hookline endpoint attempts WH_ID -w acme --outcome timeout --since 2h"`
	Deliveries   endpointDeliveries   `cmd:"" help:"List the events that an endpoint waits for or has missed." example:"hookline endpoint deliveries WH_ID -w acme --status missed --since 1d"`
	Replay       endpointReplay       `cmd:"" help:"Send missed events again, or events by id." example:"hookline endpoint replay WH_ID -w acme --since 1d\nhookline endpoint replay WH_ID -w acme --event-ids EVT_ID"`
	ReplayStatus endpointReplayStatus `cmd:"" help:"Show a replay's progress." example:"hookline endpoint replay-status WH_ID RPL_ID -w acme"`
	ReplayCancel endpointReplayCancel `cmd:"" help:"Stop a replay." example:"hookline endpoint replay-cancel WH_ID RPL_ID -w acme"`
	Import       endpointImport       `cmd:"" help:"Create endpoints, and their workspaces, from CSV or JSON Lines." example:"hookline endpoint import --file endpoints.csv --dry-run\nhookline endpoint import --file export.csv --column customer=workspace --column target=url"`
}

// EndpointArgument names an endpoint.
type EndpointArgument struct {
	ID string `arg:"" help:"The endpoint's id, which starts with wh_."`
}

type endpointCreate struct {
	Address string  `arg:"" optional:"" name:"url" help:"The receiver's address, the same as --url."`
	Secret  *string `placeholder:"SECRET" env:"HOOKLINE_ENDPOINT_SECRET" help:"A signing secret that the receiver already has."`
	EndpointFlags
}

func (c *endpointCreate) Run(ctx context.Context, r *remote) error {
	if c.Address != "" {
		c.URL = &c.Address
	}
	if c.URL == nil {
		return errors.New("give the receiver's URL, as in: hookline endpoint create https://acme.example/hooks")
	}
	fields, err := c.fields(ctx, r.Streams, wire.Endpoint{})
	if err != nil {
		return err
	}
	fields.Secret = given(c.Secret)
	return r.showSecret(r.api.CreateEndpoint(ctx, fields))
}

type endpointUpdate struct {
	EndpointArgument
	EndpointFlags
}

func (c *endpointUpdate) Run(ctx context.Context, r *remote) error {
	endpoint, err := r.api.GetEndpoint(ctx, c.ID)
	if err != nil {
		return err
	}
	fields, err := c.fields(ctx, r.Streams, endpoint)
	if err != nil {
		return err
	}
	if reflect.ValueOf(c.EndpointFlags).IsZero() {
		return errors.New("nothing to change: 'hookline endpoint update --help' lists the fields")
	}
	endpoint, err = r.api.UpdateEndpoint(ctx, c.ID, fields)
	return r.showResult(wire.EndpointAnswer{Endpoint: endpoint}, err)
}

type endpointList struct {
	ExternalID string `placeholder:"ID" help:"Only the one with this id of your own."`
	Paging
}

func (c *endpointList) Run(ctx context.Context, r *remote) error {
	return list(r, c.Paging, "id status paused breaker waiting events url description", func(page wire.Page) (wire.List[wire.Endpoint], error) {
		return r.api.ListEndpoints(ctx, wire.EndpointQuery{Page: page, ExternalID: c.ExternalID})
	})
}

type endpointGet struct{ EndpointArgument }

func (c *endpointGet) Run(ctx context.Context, r *remote) error {
	endpoint, err := r.api.GetEndpoint(ctx, c.ID)
	return r.showResult(wire.EndpointAnswer{Endpoint: endpoint}, err)
}

type endpointDelete struct {
	EndpointArgument
	Confirmation
}

func (c *endpointDelete) Run(ctx context.Context, r *remote) error {
	if err := c.confirm(ctx, r.Streams, "Delete "+c.ID+" with its waiting deliveries and its log?"); err != nil {
		return err
	}
	return r.deleted("endpoint", c.ID, r.api.DeleteEndpoint(ctx, c.ID))
}

type endpointTest struct {
	EndpointArgument
	Type string `placeholder:"TYPE" help:"The default is a type that the endpoint takes."`
}

func (c *endpointTest) Run(ctx context.Context, r *remote) error {
	attempt, err := r.api.TestEndpoint(ctx, c.ID, wire.TestSend{Type: c.Type})
	if err = r.showResult(wire.AttemptAnswer{Attempt: attempt}, err); err == nil && attempt.Outcome != "delivered" {
		return fmt.Errorf("the test was not delivered: its outcome is %s", attempt.Outcome)
	}
	return err
}

type endpointRotate struct {
	EndpointArgument
	Overlap string `placeholder:"DURATION" help:"How long older secrets still sign; 0s after a leak. The default is the policy's."`
	Secret  string `placeholder:"SECRET" env:"HOOKLINE_ENDPOINT_SECRET" help:"The default is a new random secret."`
}

func (c *endpointRotate) Run(ctx context.Context, r *remote) error {
	return r.showSecret(r.api.RotateSecret(ctx, c.ID, wire.Rotation{Overlap: c.Overlap, Secret: c.Secret}))
}

type endpointAttempts struct {
	EndpointArgument
	EventID string `placeholder:"ID" help:"Only the attempts of this event."`
	Outcome string `placeholder:"OUTCOME" help:"Only this outcome, such as delivered, http_error, timeout or network_error."`
	Period
	Paging
}

func (c *endpointAttempts) Run(ctx context.Context, r *remote) error {
	return list(r, c.Paging, "at eventId type attempt outcome statusCode latencyMs error", func(page wire.Page) (wire.List[wire.Attempt], error) {
		return r.api.ListAttempts(ctx, c.ID, wire.AttemptQuery{Page: page, Period: c.wire(), EventID: c.EventID, Outcome: c.Outcome})
	})
}

type endpointDeliveries struct {
	EndpointArgument
	Status string `enum:"waiting,missed" default:"waiting" help:"waiting, or missed: what a replay would send."`
	Period
	Paging
}

func (c *endpointDeliveries) Run(ctx context.Context, r *remote) error {
	return list(r, c.Paging, "eventId type at attempts lastOutcome nextAttemptAt", func(page wire.Page) (wire.List[wire.Delivery], error) {
		return r.api.ListDeliveries(ctx, c.ID, wire.DeliveryQuery{Page: page, Period: c.wire(), Status: c.Status})
	})
}
