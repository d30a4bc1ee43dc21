package load

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
	"golang.org/x/sync/errgroup"
)

// Run is one shape's events, and what became of them.
type Run struct {
	Shape
	// Began is when throughput counts from: the first publish, unless the caller moves it.
	Began time.Time

	first     int // the number of its first event
	fillers   []string
	epoch     time.Time
	sentAt    []time.Duration // since epoch, by event
	owed      []bool          // by event: accepted, for a workspace whose receivers answer
	arrivedAt []atomic.Int64  // since epoch, by event and endpoint

	next, accepted, refused, expected, arrivals, repeats atomic.Int64
}

// Result leaves out the deliveries of hung workspaces.
type Result struct {
	Accepted, Refused int // events
	Delivered         int // first arrivals
	Missing           int // deliveries of accepted events that never arrived
	Repeats           int
	PerSecond         float64       // Delivered, from Began to the last arrival
	P50, P99          time.Duration // from publish to arrival
}

func newRun(shape Shape, first int) *Run {
	r := &Run{
		Shape:     shape,
		first:     first,
		epoch:     time.Now(),
		sentAt:    make([]time.Duration, shape.Events),
		owed:      make([]bool, shape.Events),
		arrivedAt: make([]atomic.Int64, shape.Events*shape.Fanout),
	}
	for range 64 {
		r.fillers = append(r.fillers, shape.filler())
	}
	return r
}

// Publish offers each event once, until ctx ends. It fails only when the sender calls a request invalid.
func (r *Run) Publish(ctx context.Context, api API) error {
	client := &fasthttp.Client{MaxConnsPerHost: r.Conns, ReadBufferSize: 8192}
	defer client.CloseIdleConnections()
	group, ctx := errgroup.WithContext(ctx)
	r.Began = time.Now()
	for range r.Conns {
		group.Go(func() error { return r.publish(ctx, api, client) })
	}
	return group.Wait()
}

func (r *Run) publish(ctx context.Context, api API, client *fasthttp.Client) error {
	var (
		req  fasthttp.Request
		resp fasthttp.Response
		body []byte
	)
	for ctx.Err() == nil {
		end := int(r.next.Add(int64(r.Batch)))
		if end > r.Events {
			break
		}
		start, workspace := end-r.Batch, rand.IntN(r.Workspaces)
		sentAt := r.awaitTurn(start).Sub(r.epoch)
		body = r.appendBody(body[:0], r.first+start, r.fillers)
		r.prepare(&req, api, workspace, body)
		err := client.DoTimeout(&req, &resp, 20*time.Second)
		status := resp.StatusCode()
		accepted := err == nil && status/100 == 2
		owed := accepted && workspace >= r.Hung
		for event := start; event < end; event++ {
			r.sentAt[event], r.owed[event] = sentAt, owed
		}
		if owed {
			r.expected.Add(int64(r.Batch * r.Fanout))
		}
		switch {
		case accepted:
			r.accepted.Add(int64(r.Batch))
		case err == nil && status/100 == 4 && status != fasthttp.StatusTooManyRequests:
			return fmt.Errorf("publish: %w", &StatusError{status, string(resp.Body())})
		default:
			r.refused.Add(int64(r.Batch))
			time.Sleep(20 * time.Millisecond)
		}
	}
	return nil
}

// awaitTurn returns the moment from which an event's latency counts. For one that is late this is when it was due,
// so a sender cannot hide a stall by holding up the publishers.
func (r *Run) awaitTurn(event int) time.Time {
	if r.Rate > 0 {
		due := r.Began.Add(time.Duration(event) * time.Second / time.Duration(r.Rate))
		wait := time.Until(due)
		if wait <= 0 {
			return due
		}
		time.Sleep(wait)
	}
	return time.Now()
}

func (r *Run) arrive(event, endpoint int) {
	if r.arrivedAt[event*r.Fanout+endpoint].CompareAndSwap(0, int64(time.Since(r.epoch))) {
		r.arrivals.Add(1)
	} else {
		r.repeats.Add(1)
	}
}

// Wait returns when every accepted event has reached every endpoint, or ctx ends. Call it after Publish has returned.
func (r *Run) Wait(ctx context.Context) {
	// The count is cheap but not enough: an event whose answer was lost may arrive without being owed.
	for ctx.Err() == nil && (r.arrivals.Load() < r.expected.Load() || r.missing() > 0) {
		time.Sleep(20 * time.Millisecond)
	}
}

func (r *Run) missing() (n int) {
	for i := range r.arrivedAt {
		if r.owed[i/r.Fanout] && r.arrivedAt[i].Load() == 0 {
			n++
		}
	}
	return n
}

// Result counts what has happened so far. Call it after Publish has returned.
func (r *Run) Result() Result {
	var latencies []time.Duration
	var last time.Duration
	for i := range r.arrivedAt {
		if at := time.Duration(r.arrivedAt[i].Load()); at > 0 {
			latencies = append(latencies, at-r.sentAt[i/r.Fanout])
			last = max(last, at)
		}
	}
	result := Result{
		Accepted:  int(r.accepted.Load()),
		Refused:   int(r.refused.Load()),
		Delivered: len(latencies),
		Missing:   r.missing(),
		Repeats:   int(r.repeats.Load()),
	}
	if n := len(latencies); n > 0 {
		slices.Sort(latencies)
		result.P50, result.P99 = latencies[n/2], latencies[n*99/100]
		result.PerSecond = float64(n) / r.epoch.Add(last).Sub(r.Began).Seconds()
	}
	return result
}
