package store

import (
	"cmp"
	"errors"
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
	for batch := range slices.Chunk(firsts, 256) {
		if batch[0].Due >= oldest {
			break
		}
		due := make(map[webhook.Tick]webhook.Tick, len(batch))
		for _, d := range batch {
			due[d.Endpoint] = d.Due
		}
		if err := r.standings(func(w *webhook.Workspace, e *webhook.Endpoint, h webhook.Health) {
			if e.Enabled() && !w.Holds(e) && !h.Open() && e.RateLimit == 0 {
				oldest = min(oldest, max(due[e.Key], e.ResumedAt, w.ResumedAt, w.Service.ResumedAt))
			}
		}, `= ANY($1)`, project(batch, func(d webhook.Delivery) webhook.Tick { return d.Endpoint })); err != nil {
			return 0, err
		}
	}
	if oldest == webhook.Never {
		return 0, nil
	}
	return oldest, nil
}

// OpenBreakers counts the enabled endpoints whose breaker is open.
func (r Reader) OpenBreakers() (count int, err error) {
	err = r.standings(func(_ *webhook.Workspace, e *webhook.Endpoint, h webhook.Health) {
		if e.Enabled() && h.Open() {
			count++
		}
	}, `IN (SELECT endpoint FROM health WHERE failures <> 0 AND doc LIKE '%"failingSince"%')`)
	return count, err
}

// standings visits the endpoints whose keys meet a condition. It opens no credentials and caches nothing, so a
// workspace comes without its endpoints and people.
func (r Reader) standings(visit func(*webhook.Workspace, *webhook.Endpoint, webhook.Health), keys string, args ...any) error {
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
		FROM endpoints AS e CROSS JOIN workspaces AS w WHERE w.key = e.workspace AND e.key `+keys, args...)
	return errors.Join(err, bad)
}
