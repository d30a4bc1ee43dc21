package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/hookline-dev/hookline/wire"
)

// The reasons, besides a refusal by the server, for which a Publisher drops an event. Test for them with errors.Is.
var (
	ErrBufferFull = errors.New("the publisher's buffer is full")
	ErrClosed     = errors.New("the publisher is closed")
	ErrEventCap   = errors.New("the workspace is at its event cap")
)

// batchBytes is well under the server's limit, so that a batch that is sent again costs little.
const batchBytes = 4 << 20

// PublisherOptions has a useful zero value.
type PublisherOptions struct {
	// MaxEvents and MaxBytes bound what waits or is being sent. The defaults are 10,000 and 64 MiB.
	MaxEvents, MaxBytes int
	// OnDrop is told of each event that is given up. It must be quick and safe for concurrent use:
	// for a full buffer or a closed publisher it runs inside Publish.
	OnDrop func(event wire.Publish, reason error)
}

// A Publisher sends events in the background, in batches and in order, and waits out an outage for as long as its
// buffer lasts. The buffer is memory: for events that must survive a crash, use Client.Publish or the outbox.
type Publisher struct {
	client  *Client
	options PublisherOptions
	dropped atomic.Int64
	abort   context.CancelFunc
	done    chan struct{}
	unsent  int // when Close gave up

	mu      sync.Mutex
	changed *sync.Cond
	queue   []wire.Publish // holds a batch until it has ended
	bytes   int
	closed  bool
}

// NewPublisher starts a publisher. Close it before the program ends.
func (c *Client) NewPublisher(options PublisherOptions) *Publisher {
	options.MaxEvents = cmp.Or(options.MaxEvents, 10_000)
	options.MaxBytes = cmp.Or(options.MaxBytes, 64<<20)
	once := *c
	once.retries = 0 // the publisher has its own, endless, retries
	ctx, abort := context.WithCancel(context.Background())
	p := &Publisher{client: &once, options: options, abort: abort, done: make(chan struct{})}
	p.changed = sync.NewCond(&p.mu)
	go p.run(ctx)
	return p
}

// Publish queues a copy of the event and returns at once. An event without an id gets one.
func (p *Publisher) Publish(event wire.Publish) {
	if event.ID == "" {
		event.ID = NewEventID()
	}
	event.Data = bytes.Clone(event.Data)
	if err := p.enqueue(event); err != nil {
		p.drop(err, event)
	}
}

// Dropped counts the events given up so far.
func (p *Publisher) Dropped() int64 { return p.dropped.Load() }

// Close sends what waits and stops the publisher. If ctx ends first, the rest is dropped and the error counts it.
func (p *Publisher) Close(ctx context.Context) error {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.changed.Signal()
	defer context.AfterFunc(ctx, p.abort)()
	<-p.done
	if p.unsent > 0 {
		return fmt.Errorf("%d events were not confirmed by the server: %w", p.unsent, cmp.Or(ctx.Err(), ErrClosed))
	}
	return nil
}

func sizeOf(e wire.Publish) int {
	return len(e.Data) + len(e.Type) + len(e.ID) + len(e.ProfileID) + len(e.OrderingKey) + len(e.Workspace)
}

func (p *Publisher) enqueue(event wire.Publish) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.closed:
		return ErrClosed
	case len(p.queue) >= p.options.MaxEvents || p.bytes+sizeOf(event) > p.options.MaxBytes:
		return ErrBufferFull
	}
	p.queue = append(p.queue, event)
	p.bytes += sizeOf(event)
	p.changed.Signal()
	return nil
}

// run never waits to fill a batch: whatever came during one call goes in the next.
func (p *Publisher) run(ctx context.Context) {
	defer close(p.done)
	defer p.abort()
	for {
		batch, size := p.nextBatch()
		if len(batch) == 0 {
			return
		}
		p.deliver(ctx, batch)
		p.mu.Lock()
		clear(p.queue[:len(batch)])
		p.queue, p.bytes = p.queue[len(batch):], p.bytes-size
		p.mu.Unlock()
	}
}

// nextBatch waits for events. It gives none once the publisher is closed and empty.
func (p *Publisher) nextBatch() (batch []wire.Publish, size int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.queue) == 0 && !p.closed {
		p.changed.Wait()
	}
	n := 0
	for n < min(len(p.queue), wire.MaxBatchEvents) && (n == 0 || size+sizeOf(p.queue[n]) <= batchBytes) {
		size += sizeOf(p.queue[n])
		n++
	}
	return p.queue[:n:n], size
}

// deliver returns when each event has been accepted or dropped.
func (p *Publisher) deliver(ctx context.Context, batch []wire.Publish) {
	for failures := 0; len(batch) > 0; {
		receipts, err := p.client.PublishBatch(ctx, batch)
		refusal, refused := errors.AsType[*Error](err)
		switch {
		case err == nil:
			for i, receipt := range receipts {
				if receipt.Dropped != nil {
					p.drop(ErrEventCap, batch[i])
				}
			}
			return
		case Temporary(err):
			if !sleep(ctx, min(RetryDelay(failures, err), maxRetryAfter)) {
				p.unsent += len(batch)
				p.drop(fmt.Errorf("%w, after: %w", ErrClosed, err), batch...)
				return
			}
			failures++
		case !refused || refusal.Status == http.StatusUnauthorized:
			p.drop(err, batch...)
			return
		default:
			batch = p.dropRefused(ctx, batch, refusal)
		}
	}
}

// dropRefused returns what is still worth sending, which is always less than the batch.
func (p *Publisher) dropRefused(ctx context.Context, batch []wire.Publish, refusal *Error) (rest []wire.Publish) {
	named := map[int]wire.EventError{}
	for _, bad := range refusal.Details.Events {
		named[bad.Index] = bad
	}
	for i, event := range batch {
		if bad, ok := named[i]; ok {
			p.drop(&Error{Code: bad.Code, Message: bad.Message, Status: bad.Code.Status(), RequestID: refusal.RequestID}, event)
		} else {
			rest = append(rest, event)
		}
	}
	switch {
	case len(rest) < len(batch):
		return rest
	case len(batch) == 1:
		p.drop(refusal, batch...)
		return nil
	default: // No event is named, as when a proxy finds the body too large. Halving finds the ones at fault.
		p.deliver(ctx, batch[:len(batch)/2])
		return batch[len(batch)/2:]
	}
}

func (p *Publisher) drop(reason error, events ...wire.Publish) {
	p.dropped.Add(int64(len(events)))
	if p.options.OnDrop != nil {
		for _, event := range events {
			p.options.OnDrop(event, reason)
		}
	}
}
