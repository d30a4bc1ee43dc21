package store

import (
	"slices"
	"testing"
	"time"

	"github.com/hookline-dev/hookline/internal/webhook"
)

// enqueue queues an event for each ordering key, in one commit, and gives their seqs.
func (f *fixture) enqueue(endpoint *webhook.Endpoint, keys ...string) (seqs []webhook.Tick) {
	f.write(func(tx *Tx) error {
		return tx.Enqueue(project(keys, func(key string) Queued {
			e := addEvent(tx, 1)
			e.OrderingKey, seqs = key, append(seqs, e.Seq)
			return Queued{Delivery: webhook.NewDelivery(endpoint, e, e.Seq)}
		}))
	})
	return seqs
}

func (f *fixture) delivery(endpoint *webhook.Endpoint, event webhook.Tick) webhook.Delivery {
	return sure(f.read().Waiting([]webhook.Tick{event}, []webhook.Tick{endpoint.Key}))[0]
}

// scheduled gives the events that have a due time, oldest first.
func (f *fixture) scheduled(endpoint *webhook.Endpoint) (events []webhook.Tick) {
	for _, d := range sure(f.read().DeliveriesFrom(endpoint.Key, 0, 0, 100)) {
		if d.Due != webhook.Never {
			events = append(events, d.Event)
		}
	}
	return slices.Sorted(slices.Values(events))
}

func (f *fixture) finish(d webhook.Delivery, outcome webhook.Outcome, change ...func(*Turn)) *Turn {
	turn := &Turn{
		Delivery: d, Retry: outcome != webhook.Delivered, Delay: time.Minute,
		Attempt: webhook.NewAttempt(d, new(webhook.Event), webhook.Result{Outcome: outcome}),
	}
	for _, apply := range change {
		apply(turn)
	}
	f.write(func(tx *Tx) error { return tx.Finish([]*Turn{turn}) })
	return turn
}

func TestOnlyTheHeadOfAChainIsScheduled(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		e := &webhook.Endpoint{Key: 7, Ordered: true}
		seqs := append(f.enqueue(e, "a", "b", "a"), f.enqueue(e, "a", "a")...)
		a1, b, a2, a3, a4 := seqs[0], seqs[1], seqs[2], seqs[3], seqs[4]
		wantList(t, "at first", f.scheduled(e), a1, b)
		f.finish(f.delivery(e, a1), webhook.HTTPError)
		wantList(t, "after a failure", f.scheduled(e), a1, b)
		f.write(func(tx *Tx) error { return tx.BringForward(e, []webhook.Delivery{f.delivery(e, a3)}) })
		f.write(func(tx *Tx) error { return tx.End([]webhook.Delivery{f.delivery(e, a2)}, webhook.Cancelled.For) })
		wantList(t, "after changes behind the head", f.scheduled(e), a1, b)
		f.finish(f.delivery(e, a1), webhook.Delivered)
		wantList(t, "after a success", f.scheduled(e), b, a3)
		f.finish(f.delivery(e, a3), webhook.HTTPError, func(turn *Turn) { turn.Retry = false })
		wantList(t, "after a last failure", f.scheduled(e), b, a4)
		f.finish(f.delivery(e, a4), webhook.Delivered)
		a5 := f.enqueue(e, "a")[0]
		wantList(t, "after the chain ran empty", f.scheduled(e), b, a5)
	})
}

func TestAResultChangesADeliveryOnlyAsItWasRead(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		e := &webhook.Endpoint{Key: 7}
		event := f.enqueue(e, "")[0]
		stale := f.delivery(e, event)
		failure := f.finish(stale, webhook.HTTPError)
		retry := f.delivery(e, event)
		if !failure.Matched || retry.Attempts != 1 || retry.Due != failure.Attempt.Seq.Add(time.Minute) {
			t.Fatalf("%+v leaves %+v", failure, retry)
		}
		f.finish(stale, webhook.HTTPError, func(turn *Turn) { turn.Rewritten = true })
		if late := f.finish(stale, webhook.Delivered); late.Matched || f.delivery(e, event) != retry {
			t.Errorf("a late result leaves %+v", f.delivery(e, event))
		}
		log := sure(f.read().Attempts(e.Key, always, 10))
		wantList(t, "the log", project(log, func(a *webhook.Attempt) webhook.Outcome { return a.Outcome }), webhook.Delivered, webhook.HTTPError)
	})
}

func TestFirstDueGivesOneTimeForEachEndpointWithWork(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		wantList(t, "with no work", sure(f.read().FirstDue()))
		nine, seven := f.enqueue(&webhook.Endpoint{Key: 9}, "", ""), f.enqueue(&webhook.Endpoint{Key: 7}, "", "", "")
		wantList(t, "with work", sure(f.read().FirstDue()), webhook.Delivery{Endpoint: 7, Due: seven[0]}, webhook.Delivery{Endpoint: 9, Due: nine[0]})
	})
}
