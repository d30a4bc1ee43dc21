package cli

import (
	"context"
	"errors"

	"github.com/hookline-dev/hookline/wire"
)

type endpointReplay struct {
	EndpointArgument
	Period
	Types    []string `placeholder:"TYPE" help:"Only these types or families."`
	All      bool     `help:"Also send delivered events, and those from before the endpoint."`
	EventIDs []string `name:"event-ids" placeholder:"ID" help:"These events, delivered or not, in place of a range."`
	Detach   bool     `help:"Return once the replay has started."`
}

func (c *endpointReplay) Run(ctx context.Context, r *remote) error {
	if c.Since.time.IsZero() && c.EventIDs == nil {
		return errors.New("say what to send: --since 2h for what it has missed, or --event-ids")
	}
	replay, err := r.api.StartReplay(ctx, c.ID, wire.StartReplay{Period: c.wire(), Types: c.Types, All: c.All, EventIDs: c.EventIDs})
	if err == nil && replay.Status == jobRunning && !c.Detach {
		r.notef("Replay %s is running, and goes on if this command is stopped.", replay.ID)
		err = r.follow(ctx, func() (progress string, running bool, err error) {
			replay, err = r.api.GetReplay(ctx, c.ID, replay.ID)
			return count(replay.Queued, "event", "events") + " queued", replay.Status == jobRunning, err
		})
	}
	return r.showReplay(replay, err)
}

func (r *remote) showReplay(replay wire.Replay, err error) error {
	if err != nil {
		return err
	}
	return r.report(wire.ReplayAnswer{Replay: replay}, "Replay %s is %s: %s queued.", replay.ID, replay.Status, count(replay.Queued, "event", "events"))
}

type endpointReplayStatus struct {
	EndpointArgument
	Replay string `arg:"" help:"The replay's id, which starts with rpl_."`
}

func (c *endpointReplayStatus) Run(ctx context.Context, r *remote) error {
	return r.showReplay(r.api.GetReplay(ctx, c.ID, c.Replay))
}

type endpointReplayCancel endpointReplayStatus

func (c *endpointReplayCancel) Run(ctx context.Context, r *remote) error {
	return r.showReplay(r.api.CancelReplay(ctx, c.ID, c.Replay))
}
