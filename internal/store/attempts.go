package store

import (
	"cmp"
	"slices"
	"time"

	"github.com/hookline-dev/hookline/internal/webhook"
)

// AddAttempts appends to the log. An outcome is stored as its place in webhook.Outcomes.
func (tx *Tx) AddAttempts(attempts []*webhook.Attempt) {
	tx.logged = append(tx.logged, attempts...)
	tx.w.insert("attempts",
		ints("seq", attempts, func(a *webhook.Attempt) webhook.Tick { return a.Seq }),
		ints("endpoint", attempts, func(a *webhook.Attempt) webhook.Tick { return a.Endpoint }),
		ints("event", attempts, func(a *webhook.Attempt) webhook.Tick { return a.Event }),
		ints("next", attempts, func(a *webhook.Attempt) webhook.Tick { return a.Next }),
		ints("number", attempts, func(a *webhook.Attempt) int { return a.Number }),
		ints("outcome", attempts, func(a *webhook.Attempt) int { return slices.Index(webhook.Outcomes, a.Outcome) }),
		ints("status", attempts, func(a *webhook.Attempt) int { return a.StatusCode }),
		ints("latency_ms", attempts, func(a *webhook.Attempt) int64 { return a.Latency.Milliseconds() }),
		texts("event_id", attempts, func(a *webhook.Attempt) string { return a.EventID }),
		texts("type", attempts, func(a *webhook.Attempt) string { return a.Type }),
		texts("profile_id", attempts, func(a *webhook.Attempt) string { return a.ProfileID }),
		blobs("error", attempts, func(a *webhook.Attempt) []byte { return []byte(a.Error) }),
		blobs("response", attempts, func(a *webhook.Attempt) []byte { return a.Response }),
	)
}

const selectAttempts = `SELECT seq, endpoint, event, next, number, outcome, status, latency_ms, event_id, type, profile_id, error, response
	FROM attempts WHERE `

func scanAttempt(r row) *webhook.Attempt {
	return &webhook.Attempt{
		Seq: tick(r), Endpoint: tick(r), Event: tick(r), Next: tick(r), Number: number(r), Outcome: webhook.Outcomes[r.int()],
		StatusCode: number(r), Latency: time.Duration(r.int()) * time.Millisecond,
		EventID: text(r), Type: text(r), ProfileID: text(r), Error: text(r), Response: blob(r),
	}
}

func (r Reader) attempts(where string, keys []webhook.Tick) ([]*webhook.Attempt, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	attempts, err := collect(r, scanAttempt, selectAttempts+where, keys)
	slices.SortFunc(attempts, func(a, b *webhook.Attempt) int { return cmp.Compare(b.Seq, a.Seq) })
	return attempts, err
}

// AttemptSeqs lists the seqs of an endpoint's attempts in a span.
func (r Reader) AttemptSeqs(endpoint webhook.Tick, span webhook.Span, order Order, limit int) ([]webhook.Tick, error) {
	return collect(r, tick, r.store.db.phrases().owned("attempts", "endpoint", string(order)), endpoint, span.From, span.To, limit)
}

// Attempts lists an endpoint's attempts in a span, newest first.
func (r Reader) Attempts(endpoint webhook.Tick, span webhook.Span, limit int) ([]*webhook.Attempt, error) {
	seqs, err := r.AttemptSeqs(endpoint, span, NewestFirst, limit)
	if err != nil {
		return nil, err
	}
	return r.attempts(`seq = ANY($1)`, seqs)
}

// AttemptsFor lists the attempts at these events, to all endpoints, newest first.
func (r Reader) AttemptsFor(events []webhook.Tick) ([]*webhook.Attempt, error) {
	return r.attempts(`event = ANY($1)`, events)
}

// LogStart gives the oldest tick of an endpoint's log that the policy keeps.
func (r Reader) LogStart(p *webhook.Policy, endpoint webhook.Tick) (webhook.Tick, error) {
	start := p.KeptSince(r.Now())
	if p.MaxLoggedAttempts == nil {
		return start, nil
	}
	seqs, err := r.AttemptSeqs(endpoint, webhook.Span{From: start, To: webhook.Never}, NewestFirst, *p.MaxLoggedAttempts)
	if len(seqs) == *p.MaxLoggedAttempts {
		start = seqs[len(seqs)-1]
	}
	return start, err
}

// DeleteAttempts removes attempts.
func (tx *Tx) DeleteAttempts(seqs []webhook.Tick) {
	tx.w.exec(`DELETE FROM attempts WHERE seq = ANY($1)`, seqs)
}
