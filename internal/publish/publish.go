// Package publish accepts events: it checks them, routes them and commits them with their deliveries.
package publish

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"

	"github.com/hookline-dev/hookline/internal/store"
	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

// maxPending is how many events may wait for their commit before more are refused.
const maxPending = 32_768

// Publisher commits the events of concurrent calls together.
type Publisher struct {
	store   *store.Store
	queue   *store.Queue[*call]
	pending atomic.Int64
}

// New makes a publisher.
func New(s *store.Store) *Publisher {
	return &Publisher{store: s, queue: store.NewQueue(s, accept, func(calls []*call, err error) {
		for _, c := range calls {
			c.done <- err
		}
	})}
}

// Request is the events of one call, each with its workspace. They are accepted together or not at all.
type Request struct {
	Events []wire.Publish
	Faults []*wire.Error // what reading found wrong with each event, if anything
	Batch  bool          // a refusal lists each bad index
	Once   *webhook.Once
}

// Publish returns once the events are on disk.
func (p *Publisher) Publish(ctx context.Context, request Request) ([]wire.Receipt, error) {
	count := int64(len(request.Events))
	defer p.pending.Add(-count)
	if p.pending.Add(count) > maxPending {
		return nil, webhook.Refuse(wire.Unavailable, "too many events are waiting to be stored: try again shortly")
	}
	c := &call{Request: request, drafts: make([]draft, count), done: make(chan error, 1)}
	err := c.prepare(p.store.Read(ctx).CachedWorkspace)
	if err != nil && p.store.Shared() {
		// The commit checks an acceptance against the latest workspace, but nothing would check a refusal.
		err = c.prepare(func(id string) (*webhook.Workspace, error) { return p.store.Workspace(ctx, id) })
	}
	if err != nil {
		return nil, err
	}
	p.queue.Add(c)
	if err := <-c.done; err != nil {
		return nil, err
	}
	return c.receipts, c.refusal
}

// Within publishes one of Hookline's own events as part of another change.
func Within(tx *store.Tx, event wire.Publish) error {
	c := &call{Request: Request{Events: []wire.Publish{event}}, drafts: make([]draft, 1), own: true}
	if err := accept(tx, []*call{c}); err != nil {
		return err
	}
	return c.refusal
}

// call is a request on its way through a commit.
type call struct {
	Request
	own      bool
	drafts   []draft
	digest   int64 // of its idempotency key
	receipts []wire.Receipt
	refusal  error
	done     chan error
}

// draft is an event that has been checked and routed against one version of its workspace.
type draft struct {
	workspace *webhook.Workspace
	event     *webhook.Event
	takers    []*webhook.Endpoint
}

// prepare makes the drafts that are missing or whose workspace has changed. It runs before the commit, where schemas
// and filters hold up nobody, and again within it, where it seldom finds work.
func (c *call) prepare(workspace func(id string) (*webhook.Workspace, error)) error {
	return c.each(func(i int) error {
		if i < len(c.Faults) && c.Faults[i] != nil {
			return c.Faults[i]
		}
		in := c.Events[i]
		switch {
		case in.Workspace == "":
			return webhook.Invalid(wire.HeaderWorkspace, "is missing: name the workspace in that header, or in each event of a batch")
		case in.Workspace == webhook.OperatorWorkspace && !c.own:
			return webhook.Refuse(wire.Forbidden, "%s holds Hookline's own events only: publish to another workspace", in.Workspace)
		}
		w, err := workspace(in.Workspace)
		if err != nil || w == c.drafts[i].workspace {
			return err
		}
		event, err := webhook.NewEvent(in, w.Policy)
		if err != nil {
			return err
		}
		if c.Batch {
			event.Data = bytes.Clone(event.Data) // or one waiting event would keep the whole batch in memory
		}
		event.Workspace = w.Key
		c.drafts[i] = draft{w, event, w.Route(event)}
		return nil
	})
}

// each checks every event, and gathers the refusals into one.
func (c *call) each(check func(i int) error) error {
	var faults []wire.EventError
	for i := range c.Events {
		err := check(i)
		if err == nil {
			continue
		}
		refusal, ok := errors.AsType[*wire.Error](err)
		if !ok || !c.Batch {
			return err
		}
		faults = append(faults, wire.EventError{Index: i, Code: refusal.Code, Message: refusal.Message})
	}
	if faults == nil {
		return nil
	}
	refusal := webhook.Refuse(faults[0].Code, "events[%d]: %s (%d of %d events are bad, and none was published)",
		faults[0].Index, faults[0].Message, len(faults), len(c.Events))
	refusal.Details.Events = faults
	return refusal
}
