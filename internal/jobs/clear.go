package jobs

import (
	"slices"

	"github.com/hookline-dev/hookline/internal/store"
	"github.com/hookline-dev/hookline/internal/webhook"
)

// SaveEndpoint stores an endpoint's change, and starts to log and remove the deliveries that the change has ended.
func SaveEndpoint(tx *store.Tx, w *webhook.Workspace, e *webhook.Endpoint) error {
	tx.SaveEndpoint(w, e)
	if old := w.Endpoint(e.Key); old == nil || old.DisabledBefore == e.DisabledBefore && old.TriedBefore == e.TriedBefore {
		return nil
	}
	return Start(tx, &webhook.Job{Kind: webhook.EndStaleJob, Workspace: w.ID, Endpoint: e.Key})
}

// DeleteEndpoint removes an endpoint, and starts to remove its deliveries and its log.
func DeleteEndpoint(tx *store.Tx, w *webhook.Workspace, e *webhook.Endpoint) error {
	tx.DeleteEndpoint(w, e)
	return Start(tx, &webhook.Job{Kind: webhook.PurgeEndpointJob, Endpoint: e.Key})
}

// DeleteWorkspace removes a workspace, and starts to remove all that it stored.
func DeleteWorkspace(tx *store.Tx, w *webhook.Workspace) error {
	for _, e := range w.Endpoints {
		tx.DeleteEndpoint(w, e) // with no first step, of which there could be thousands
		tx.SaveJob(&webhook.Job{Key: tx.Tick(), Kind: webhook.PurgeEndpointJob, Status: webhook.JobRunning, Endpoint: e.Key})
	}
	tx.DeleteWorkspace(w)
	return Start(tx, &webhook.Job{Kind: webhook.PurgeWorkspaceJob, WorkspaceKey: w.Key})
}

// nextDeliveries gives the job's next page of its endpoint's deliveries, and moves past it.
func nextDeliveries(tx *store.Tx, job *webhook.Job, n int) ([]webhook.Delivery, error) {
	page, err := tx.DeliveriesFrom(job.Endpoint, job.Span.From, job.FromEvent, n)
	if len(page) > 0 {
		job.Span.From, job.FromEvent = page[len(page)-1].Due, page[len(page)-1].Event+1
	}
	return page, err
}

func endStale(tx *store.Tx, job *webhook.Job, n int) (bool, error) {
	_, e, err := tx.Endpoint(job.Workspace, job.Endpoint)
	if e == nil {
		return false, err
	}
	page, err := nextDeliveries(tx, job, n)
	if err != nil {
		return false, err
	}
	more := len(page) == n
	stale := slices.DeleteFunc(page, func(d webhook.Delivery) bool { return e.Ends(d) == "" })
	if slices.ContainsFunc(stale, func(d webhook.Delivery) bool { return d.Chain != 0 }) {
		job.Changed++
	}
	if !more && job.Changed > 0 { // ending a chain's head moves its successor to a place already passed
		job.Span.From, job.FromEvent, job.Changed, more = 0, 0, 0, true
	}
	return more, tx.End(stale, e.Ends)
}

var always = webhook.Span{To: webhook.Never}

func purgeEndpoint(tx *store.Tx, job *webhook.Job, n int) (bool, error) {
	page, err := nextDeliveries(tx, job, n)
	if err == nil {
		_, err = tx.RemoveDeliveries(page)
	}
	if err != nil || len(page) == n {
		return true, err
	}
	seqs, err := tx.AttemptSeqs(job.Endpoint, always, store.OldestFirst, n)
	if err == nil {
		err = deleteAttempts(tx, seqs)
	}
	return len(seqs) == n, err
}

func purgeWorkspace(tx *store.Tx, job *webhook.Job, n int) (bool, error) {
	events, err := tx.EventsOf(job.WorkspaceKey, always, store.OldestFirst, n)
	some := store.WithinStep(events)
	tx.DeleteEvents(webhook.Seqs(some))
	return len(some) < len(events) || len(events) == n, err
}
