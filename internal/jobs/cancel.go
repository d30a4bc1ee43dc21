package jobs

import (
	"slices"

	"github.com/hookline-dev/hookline/internal/store"
	"github.com/hookline-dev/hookline/internal/webhook"
)

// Cancel starts a job that cancels events. Unless it is a dry run, none of them is sent from this commit on.
func Cancel(tx *store.Tx, job *webhook.Job) error {
	job.Kind, job.Key = webhook.CancelJob, tx.Tick()
	job.Span.To = min(job.Span.To, job.Key)
	if !job.Cancellation.DryRun {
		service, err := tx.Service()
		if err != nil {
			return err
		}
		service.Cancelling = append(service.Cancelling, *job)
		tx.SaveService(service)
	}
	return Start(tx, job)
}

func cancel(tx *store.Tx, job *webhook.Job, n int) (more bool, err error) {
	var page []*webhook.Event
	if job.WorkspaceKey == 0 {
		page, err = tx.EventsIn(job.Span, n)
	} else {
		page, err = tx.EventsOf(job.WorkspaceKey, job.Span, store.OldestFirst, n)
	}
	if err != nil {
		return false, err
	}
	own, err := tx.CachedWorkspace(webhook.OperatorWorkspace)
	if err != nil {
		return false, err
	}
	var seqs []webhook.Tick
	for _, e := range page {
		if e.State == webhook.EventKept && e.Workspace != own.Key && job.Cancels(e) {
			seqs = append(seqs, e.Seq)
		}
	}
	if err := cancelEvents(tx, job, seqs); err != nil {
		return false, err
	}
	if len(page) == n {
		job.Span.From = page[n-1].Seq + 1
		return true, nil
	}
	if job.Cancellation.DryRun {
		return false, nil
	}
	service, err := tx.Service()
	service.Cancelling = slices.DeleteFunc(service.Cancelling, func(other webhook.Job) bool { return other.Key == job.Key })
	tx.SaveService(service)
	return false, err
}

func cancelEvents(tx *store.Tx, job *webhook.Job, seqs []webhook.Tick) error {
	if len(seqs) == 0 {
		return nil
	}
	firsts, err := tx.FirstDue()
	if err != nil {
		return err
	}
	waiting, err := waitingFor(tx.Reader, seqs, firsts)
	if err != nil {
		return err
	}
	attempts, err := tx.AttemptsFor(seqs)
	if err != nil {
		return err
	}
	job.Changed += len(seqs)
	job.Cancellation.Waiting += len(waiting)
	arrived := map[[2]webhook.Tick]bool{}
	for _, a := range attempts {
		switch a.Outcome {
		case webhook.Delivered:
			arrived[[2]webhook.Tick{a.Event, a.Endpoint}] = true
		case webhook.Cancelled: // its lane came to it before this job did
			job.Cancellation.Waiting++
		default:
		}
	}
	if job.Cancellation.AlreadyGone += len(arrived); job.Cancellation.DryRun {
		return nil
	}
	tx.CancelEvents(seqs)
	return tx.End(waiting, webhook.Cancelled.For)
}

// waitingFor gives every delivery of these events, which are in order. firsts is each endpoint's first due time: only
// an endpoint that is behind can hold a fresh delivery of them.
func waitingFor(r store.Reader, seqs []webhook.Tick, firsts []webhook.Delivery) ([]webhook.Delivery, error) {
	var behind []webhook.Tick
	for _, first := range firsts {
		if len(seqs) > 0 && first.Due <= seqs[len(seqs)-1] {
			behind = append(behind, first.Endpoint)
		}
	}
	return r.Waiting(seqs, behind)
}
