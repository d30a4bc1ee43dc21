package manage

import (
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/hookline-dev/hookline/internal/store"
	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

// Exchange is an attempt with its request, as far as that is kept and the caller may read it.
type Exchange struct {
	wire.Attempt
	Test    bool
	Headers []webhook.Header
	Body    []byte
}

// Exchange gives one attempt of an endpoint's log.
func (s *Service) Exchange(ctx context.Context, c *Call, id, attemptID string) (out Exchange, err error) {
	r := s.Store.Read(ctx)
	e, start, err := c.log(r, id)
	if err != nil {
		return out, err
	}
	seq, _ := webhook.AttemptID.Tick(attemptID)
	a, err := r.Attempt(seq)
	if err != nil {
		return out, err
	}
	if a == nil || a.Endpoint != e.Key || a.Seq < start || !c.Within.SeesAttempt(&c.Caller, a) {
		return out, webhook.NotFound("attempt", attemptID)
	}
	if out = (Exchange{Attempt: viewAttempt(a), Test: a.Test()}); c.MayReadEvents() == nil && a.Outcome.Tried() {
		out.Headers = shownHeaders(c.Within.Policy, e, a)
		out.Body, err = sentBody(r, c, e, a)
	}
	return out, err
}

// sentBody gives nil for an event that is no longer kept.
func sentBody(r store.Reader, c *Call, e *webhook.Endpoint, a *webhook.Attempt) ([]byte, error) {
	if a.Test() {
		// Made again from the type's example, which takes no right to send it.
		event, _ := c.Within.TestEvent(&webhook.Caller{Admin: true, Scopes: c.Scopes}, e, a.Type, -a.Event)
		if event == nil {
			return nil, nil
		}
		event.ID = a.EventID
		return event.AppendBody(nil), nil
	}
	events, err := r.Events([]webhook.Tick{a.Event}, store.WithData)
	if event := events[a.Event]; c.sees(event, r.Now()) {
		return event.AppendBody(nil), err
	}
	return nil, err
}

// shownHeaders rebuilds an attempt's head from the endpoint as it is now. The log keeps no headers, so words in
// brackets stand for what differs each time, and for what is sealed.
func shownHeaders(p *webhook.Policy, e *webhook.Endpoint, a *webhook.Attempt) []webhook.Header {
	const hidden, standIn = "[hidden]", math.MinInt64
	own := map[string]string{}
	for name := range e.Credentials.Headers {
		own[name] = hidden
	}
	if e.Credentials.OAuth2 != nil {
		own["Authorization"] = "Bearer " + hidden
	}
	headers := webhook.NewHeaderTemplate(p, own).Append(nil, &webhook.Event{ID: a.EventID, Type: a.Type}, standIn, a.Number)
	headers = append(headers, webhook.Header{Name: p.Scheme.Header, Value: p.Scheme.Prefix + p.Scheme.Value})
	words := strings.NewReplacer(strconv.FormatInt(standIn, 10), "[timestamp]", "{timestamp}", "[timestamp]", "{signature}", "[signature]")
	for i := range headers {
		headers[i].Value = words.Replace(headers[i].Value)
	}
	return headers
}
