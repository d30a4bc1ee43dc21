package dispatch

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/hookline-dev/hookline/internal/egress"
	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/signature"
)

// route is all that sending to an endpoint needs, at one version of its workspace.
type route struct {
	workspace   *webhook.Workspace
	endpoint    *webhook.Endpoint
	open        bool // neither disabled nor paused
	maxInFlight int
	target      *egress.Target
	headers     webhook.HeaderTemplate
	signer      atomic.Pointer[timedSigner]
}

// timedSigner holds until one of its secrets expires.
type timedSigner struct {
	*signature.Signer
	until webhook.Tick
}

func (d *Dispatcher) newRoute(w *webhook.Workspace, e *webhook.Endpoint) *route {
	return &route{
		workspace: w, endpoint: e, open: e.Enabled() && !w.Holds(e), maxInFlight: cmp.Or(e.MaxInFlight, adaptiveLimit),
		headers: webhook.NewHeaderTemplate(w.Policy, e.Credentials.Headers),
		target: d.Egress(w.ID).Target(egress.Destination{
			EndpointID: e.ID, URL: e.URL, TLS: e.Credentials.TLS, OAuth2: e.Credentials.OAuth2,
			BlockedHosts: w.Policy.BlockedHosts, Timeout: w.Policy.Timeout.Std(), Limits: w.Policy.Response,
		}),
	}
}

// scratch is the buffers that a worker uses again for each attempt.
type scratch struct {
	body    []byte
	headers []webhook.Header
}

const maxScratch = 128 << 10

// send signs an event and posts it. Every request to a receiver goes through here.
func (r *route) send(ctx context.Context, event *webhook.Event, attempt int, now time.Time, s *scratch) webhook.Result {
	policy := r.workspace.Policy
	signer := r.signer.Load()
	if signer == nil || signer.until <= webhook.TickOf(now) {
		secrets, until := r.endpoint.Secrets(webhook.TickOf(now))
		fresh, err := signature.NewSigner(policy.Scheme, secrets...)
		if err != nil {
			return unsignable(policy)
		}
		signer = &timedSigner{fresh, until}
		r.signer.Store(signer)
	}
	body := event.AppendBody(s.body[:0])
	if cap(body) <= maxScratch {
		s.body = body
	}
	s.headers = r.headers.Append(s.headers[:0], event, now.Unix(), attempt)
	s.headers = append(s.headers, webhook.Header{Name: policy.Scheme.Header, Value: signer.Sign(event.ID, now.Unix(), body)})
	return r.target.Send(ctx, s.headers, body)
}

// unsignable is the result after a forced change to a scheme that cannot use the endpoint's secret.
func unsignable(policy *webhook.Policy) webhook.Result {
	result := webhook.Result{Outcome: webhook.Blocked}
	if policy.Response.KeepBytes > 0 {
		result.Error = "the secret does not fit the workspace's signature scheme: rotate it"
	}
	return result
}

// Test sends an event once, outside the endpoint's lane.
func (d *Dispatcher) Test(ctx context.Context, w *webhook.Workspace, e *webhook.Endpoint, event *webhook.Event) webhook.Result {
	return d.newRoute(w, e).send(ctx, event, 1, d.Now(), new(scratch))
}
