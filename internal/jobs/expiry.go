package jobs

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hookline-dev/hookline/internal/store"
	"github.com/hookline-dev/hookline/internal/webhook"
)

// A step holds the write lock, so it is bounded in rows, and in bytes by store.StepBytes.
const expiryStep = 1000

// expiryRest keeps an idle server from asking the database the same questions all the time.
const expiryRest = 1900 * time.Millisecond

// Expiry removes what is past its time. Reads hide that already, so expiry may lag.
//
// For each retention in use it walks the events and the attempts in commit order, from a stored mark up to the rows
// that have just reached that age. So a row is read once for each retention that it outlives, and otherwise never.
type Expiry struct {
	Store *store.Store

	restUntil webhook.Tick
	vacuumAt  time.Time
	trimAt    webhook.Tick
}

// Step takes a step in each table that has expired rows, and reports whether any has more.
func (x *Expiry) Step(ctx context.Context) (more bool, err error) {
	r := x.Store.Read(ctx)
	if r.Now() < x.restUntil {
		return false, nil
	}
	defer func(began webhook.Tick) {
		if !more && err == nil {
			x.restUntil = began.Add(expiryRest)
		}
	}(r.Now())
	retentions, err := retentionsInUse(r)
	if err != nil {
		return false, err
	}
	note := func(again bool, failure error) { more, err = more || again, errors.Join(err, failure) }
	for retention, oldest := range retentions {
		note(x.walk(ctx, walk{"events", retention, oldest, store.Reader.EventOwners, expireEvents}))
		note(x.walk(ctx, walk{"attempts", retention, oldest, store.Reader.AttemptOwners, expireAttempts}))
	}
	for _, kind := range x.Store.Perishables() {
		note(x.perish(ctx, kind))
	}
	note(x.trim(ctx))
	note(false, x.vacuum(ctx))
	if !more {
		note(x.shrink(ctx))
	}
	return more, err
}

// retentionsInUse gives each retention with the key of its oldest workspace, before which it has no rows.
func retentionsInUse(r store.Reader) (map[webhook.Duration]webhook.Tick, error) {
	return inUse(r, func(p *webhook.Policy) (webhook.Duration, bool) { return p.Retention, true })
}

func inUse[K comparable](r store.Reader, class func(*webhook.Policy) (K, bool)) (map[K]webhook.Tick, error) {
	policies, err := r.Policies()
	if err != nil {
		return nil, err
	}
	classes := map[K]webhook.Tick{}
	for name, policy := range policies.Effective {
		key, wanted := class(policy)
		if !wanted {
			continue
		}
		oldest, err := r.FirstUnder(name)
		if err != nil {
			return nil, err
		}
		if known, ok := classes[key]; oldest != 0 && (!ok || oldest < known) {
			classes[key] = oldest
		}
	}
	return classes, nil
}

// walk is the way of one retention through one table.
type walk struct {
	table     string
	retention webhook.Duration
	oldest    webhook.Tick
	list      func(store.Reader, webhook.Span, int) ([]store.Owned, error)
	expire    func(*store.Tx, []store.Owned) (handled int, err error) // the first rows, at least one
}

func (w walk) mark() string { return w.table + " " + w.retention.String() }

func (w walk) next(r store.Reader, limit int) (store.ExpiryMarks, []store.Owned, error) {
	span := webhook.Span{From: w.oldest, To: r.Now().Add(-w.retention.Std())}
	if span.From >= span.To {
		return nil, nil, nil
	}
	marks, err := r.ExpiryMarks()
	if err != nil {
		return nil, nil, err
	}
	span.From = max(span.From, marks[w.mark()])
	rows, err := w.list(r, span, limit)
	return marks, rows, err
}

func (x *Expiry) walk(ctx context.Context, w walk) (more bool, err error) {
	if _, rows, err := w.next(x.Store.Read(ctx), 1); len(rows) == 0 {
		return false, err
	}
	err = x.Store.Write(ctx, func(tx *store.Tx) error {
		marks, rows, err := w.next(tx.Reader, expiryStep)
		if len(rows) == 0 {
			return err
		}
		policies, err := policiesOf(tx.Reader, rows)
		if err != nil {
			return err
		}
		var expired []store.Owned
		walked := 0
		for bytes := 0; walked < len(rows) && bytes < store.StepBytes; walked++ {
			row := rows[walked]
			if policy := policies[row.Workspace]; policy == nil || policy.Retention <= w.retention {
				expired, bytes = append(expired, row), bytes+row.Size
			}
		}
		marks[w.mark()], more = rows[walked-1].Seq+1, walked < len(rows) || walked == expiryStep
		handled, err := w.expire(tx, expired)
		if handled < len(expired) {
			marks[w.mark()], more = expired[handled].Seq, true
		}
		tx.SaveExpiryMarks(marks)
		return err
	})
	return more && err == nil, err
}

// policiesOf gives the policies of the rows' workspaces, less those that have been deleted.
func policiesOf(r store.Reader, rows []store.Owned) (map[webhook.Tick]*webhook.Policy, error) {
	found := map[webhook.Tick]*webhook.Policy{}
	for _, row := range rows {
		found[row.Workspace] = nil
	}
	policies, err := r.Policies()
	if err != nil {
		return nil, err
	}
	workspaces, err := r.WorkspacesByKey(slices.Collect(maps.Keys(found)))
	for _, w := range workspaces {
		found[w.Key] = policies.Effective[w.PolicyName]
	}
	return found, err
}

func expireEvents(tx *store.Tx, rows []store.Owned) (int, error) {
	seqs, waiting, err := waitingFor(tx.Reader, rows)
	if err == nil {
		err = tx.End(waiting, webhook.Expired.For)
	}
	tx.DeleteEvents(seqs)
	return len(seqs), err
}

func expireAttempts(tx *store.Tx, rows []store.Owned) (int, error) {
	seqs := make([]webhook.Tick, len(rows))
	for i, row := range rows {
		seqs[i] = row.Seq
	}
	return len(rows), deleteAttempts(tx, seqs)
}

// deleteAttempts first counts them in the hourly traffic.
func deleteAttempts(tx *store.Tx, seqs []webhook.Tick) error {
	if err := tx.SumBeforeDeleting(seqs); err != nil {
		return err
	}
	tx.DeleteAttempts(seqs)
	return nil
}

func (x *Expiry) perish(ctx context.Context, kind store.Perishable) (bool, error) {
	keys, err := x.Store.Read(ctx).Perished(kind, expiryStep)
	if len(keys) == 0 {
		return false, err
	}
	return len(keys) == expiryStep, x.Store.Write(ctx, func(tx *store.Tx) error {
		tx.DeletePerished(kind, keys)
		return nil
	})
}

func (x *Expiry) shrink(ctx context.Context) (bool, error) {
	spare, err := x.Store.Read(ctx).SpareBytes()
	if spare == 0 {
		return false, err
	}
	return true, x.Store.Write(ctx, func(tx *store.Tx) error {
		tx.Shrink()
		return nil
	})
}

// vacuum takes at most a fiftieth of the time, since each one reads the whole index of a backlog.
func (x *Expiry) vacuum(ctx context.Context) error {
	began := time.Now()
	if began.Before(x.vacuumAt) {
		return nil
	}
	err := x.Store.Vacuum(ctx)
	x.vacuumAt = began.Add(50 * time.Since(began))
	return err
}
