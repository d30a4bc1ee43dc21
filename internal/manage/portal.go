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

// AuthenticateVisitor recognises a portal token or the admin key. Other keys would get past their policy's door here.
func (s *Service) AuthenticateVisitor(ctx context.Context, secret string) (Credential, error) {
	credential, err := s.Authenticate(ctx, secret)
	if err == nil && credential.Role != Admin && (credential.Key == nil || credential.Key.Kind != webhook.PortalKey) {
		return Credential{}, badKey()
	}
	return credential, err
}

// MayReadEvents refuses a caller whose API shows no events, so that the portal shows no more than that API does.
func (c *Call) MayReadEvents() error {
	if c.Within.Policy.API != webhook.NativeDoor && !c.Admin {
		return webhook.Refuse(wire.Forbidden, "this workspace's policy shows no events: each endpoint's log has its attempts")
	}
	return nil
}

// Branding gives the portal's dress for a visitor who has yet to show a token. An unknown workspace has the default
// policy's, like most others.
func (s *Service) Branding(ctx context.Context, workspace string) (webhook.Branding, error) {
	w, err := s.Store.Workspace(ctx, workspace)
	if err == nil {
		return w.Policy.Portal, nil
	} else if !store.IsNotFound(err) {
		return webhook.Branding{}, err
	}
	set, err := s.policies(ctx)
	if err != nil {
		return webhook.Branding{}, err
	}
	return set.Effective[webhook.DefaultPolicy].Portal, nil
}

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
	e, err := c.endpoint(id)
	if err != nil {
		return out, err
	}
	start, err := r.LogStart(c.Within.Policy, e.Key)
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

// Trial says whether a filter takes an event.
type Trial struct {
	*webhook.Event
	Matches bool
}

const triedEvents = 20

// TryFilter tries an expression on the newest events that the caller may see.
func (s *Service) TryFilter(ctx context.Context, c *Call, expression string) ([]Trial, error) {
	if err := c.MayReadEvents(); err != nil {
		return nil, err
	}
	draft := &webhook.Endpoint{Filter: expression, Scopes: c.Scopes}
	if err := draft.Compile(); err != nil {
		return nil, err
	}
	page, err := s.Events(ctx, c, wire.EventQuery{Page: wire.Page{Limit: triedEvents}})
	return views(page.Data, func(e *webhook.Event) Trial { return Trial{e, c.Within.Takes(draft, e)} }), err
}
