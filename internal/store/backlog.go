package store

import (
	"cmp"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/hookline-dev/hookline/internal/webhook"
)

// maxCounted is where a count of waiting deliveries stops.
const maxCounted = 5_000_000

// Backlog counts the waiting deliveries.
func (r Reader) Backlog() (int, error) {
	return first(r, number, `SELECT count(*) FROM (SELECT 1 FROM deliveries LIMIT $1) AS counted`, maxCounted)
}

// BacklogOf counts the waiting deliveries of a workspace.
func (r Reader) BacklogOf(workspace webhook.Tick) (int, error) {
	return first(r, number, `SELECT count(*) FROM (
		SELECT 1 FROM endpoints CROSS JOIN deliveries WHERE workspace = $1 AND endpoint = key LIMIT $2) AS counted`, workspace, maxCounted)
}

// OldestDue gives the tick since which a delivery has been due with nothing holding it back on purpose, or 0.
func (r Reader) OldestDue() (webhook.Tick, error) {
	if service, err := r.Service(); err != nil || service.Paused {
		return 0, err
	}
	now := r.Now()
	firsts, err := r.FirstDue()
	if err != nil {
		return 0, err
	}
	firsts = slices.DeleteFunc(firsts, func(d webhook.Delivery) bool { return d.Due > now })
	slices.SortFunc(firsts, func(a, b webhook.Delivery) int { return cmp.Compare(a.Due, b.Due) })
	oldest := webhook.Never
	for batch := range slices.Chunk(firsts, 1024) {
		if batch[0].Due >= oldest {
			break
		}
		due := make(map[webhook.Tick]webhook.Tick, len(batch))
		for _, d := range batch {
			due[d.Endpoint] = d.Due
		}
		if err := r.standings(slices.Collect(maps.Keys(due)), func(w *webhook.Workspace, e *webhook.Endpoint, h webhook.Health) {
			if e.Enabled() && !w.Holds(e) && !h.Open() && e.RateLimit == 0 {
				oldest = min(oldest, max(due[e.Key], e.ResumedAt, w.ResumedAt, w.Service.ResumedAt))
			}
		}); err != nil {
			return 0, err
		}
	}
	if oldest == webhook.Never {
		return 0, nil
	}
	return oldest, nil
}

// breakerSample is how many breakers that were stored as open are checked against what has changed since.
const breakerSample = 2048

// OpenBreakers counts the enabled endpoints whose breaker is open. Past breakerSample it is an estimate.
func (r Reader) OpenBreakers() (int, error) {
	stored, err := collect(r, tick, `SELECT endpoint FROM health WHERE failures <> 0 AND doc LIKE '%"failingSince"%'`)
	if len(stored) == 0 || err != nil {
		return 0, err
	}
	rand.Shuffle(len(stored), func(i, j int) { stored[i], stored[j] = stored[j], stored[i] })
	sample, open := stored[:min(len(stored), breakerSample)], 0
	err = r.standings(sample, func(_ *webhook.Workspace, e *webhook.Endpoint, h webhook.Health) {
		if e.Enabled() && h.Open() {
			open++
		}
	})
	return open * len(stored) / len(sample), err
}

// standings visits those of the endpoints that exist. It opens no credentials and caches nothing, so a
// workspace comes without its endpoints and people.
func (r Reader) standings(endpoints []webhook.Tick, visit func(*webhook.Workspace, *webhook.Endpoint, webhook.Health)) error {
	c, err := r.common()
	if err != nil {
		return err
	}
	var bad error
	err = r.each(func(row row) {
		e, w := webhook.Endpoint{Key: tick(row)}, webhook.Workspace{Policy: c.policies.Effective[text(row)], Service: c.service}
		var h webhook.Health
		bad = cmp.Or(bad, json.Unmarshal(row.raw(), &w.Settings), json.Unmarshal(row.raw(), &e), json.Unmarshal(row.raw(), &h))
		if w.Policy != nil { // or the policy is newer than this node's last sync
			h = w.Current(h, &e)
		}
		visit(&w, &e, h)
	}, `SELECT e.key, w.policy, w.doc, e.doc, coalesce((SELECT doc FROM health WHERE endpoint = e.key), '{}')
		FROM endpoints AS e CROSS JOIN workspaces AS w WHERE w.key = e.workspace AND e.key = ANY($1)`, endpoints)
	return errors.Join(err, bad)
}
