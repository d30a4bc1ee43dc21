package egress

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hookline-dev/hookline/internal/webhook"
)

// These stand in for a Destination's zero values, so that no send is unbounded.
const (
	defaultTimeout        = 15 * time.Second
	defaultMaxHeaderBytes = 64 << 10
	defaultMaxBytes       = 32 << 10
)

const maxRedirectRunes = 200

// Destination is all that a send needs to know of an endpoint and its policy.
type Destination struct {
	EndpointID   string
	URL          string
	BlockedHosts []string
	TLS          *webhook.TLS
	OAuth2       *webhook.OAuth2
	Timeout      time.Duration // for the whole attempt: token, DNS, TLS and answer
	Limits       webhook.ResponseLimits
}

// A Target is a Destination made ready for sending. It is safe for concurrent use and needs no closing.
type Target struct {
	timeout time.Duration
	limits  webhook.ResponseLimits
	route   *route
	login   *login // nil without OAuth2
	refusal error  // why every send is blocked
}

// Target prepares d, without I/O. If d is not allowed, the target's sends are blocked and say why.
func (c *Client) Target(d Destination) *Target {
	t := &Target{timeout: cmp.Or(d.Timeout, defaultTimeout), limits: d.Limits}
	t.limits.MaxHeaderBytes = cmp.Or(t.limits.MaxHeaderBytes, defaultMaxHeaderBytes)
	t.limits.MaxBytes = cmp.Or(t.limits.MaxBytes, defaultMaxBytes)
	if err := t.prepare(c, d); err != nil {
		t.refusal = fail(webhook.Blocked, "%v", err)
	}
	return t
}

func (t *Target) prepare(c *Client, d Destination) error {
	l, err := c.admit(d.URL, d.BlockedHosts)
	if err != nil {
		return fmt.Errorf("the URL %w", err)
	}
	own := *cmp.Or(d.TLS, &webhook.TLS{})
	if t.route, err = c.route(l, d.EndpointID, own); err != nil || d.OAuth2 == nil {
		return err
	}
	tokenURL, err := c.admit(d.OAuth2.TokenURL, d.BlockedHosts)
	if err != nil {
		return fmt.Errorf("the token URL %w", err)
	}
	if tokenURL.host != l.host {
		own = webhook.TLS{CA: own.CA} // the client certificate was given for the endpoint's host alone
	}
	tokenRoute, err := c.route(tokenURL, d.EndpointID, own)
	if err != nil {
		return err
	}
	t.login = newLogin(tokenRoute, d.EndpointID, *d.OAuth2, t.limits)
	return nil
}

// Send makes one attempt: a POST of body with these headers, Host, Content-Length and, under OAuth2,
// Authorization. It keeps neither headers nor body. Sends are cheapest when they share one long-lived ctx;
// cancelling it cuts them short with [webhook.Result.Local] set.
func (t *Target) Send(ctx context.Context, headers []webhook.Header, body []byte) webhook.Result {
	start := time.Now()
	a, err := t.send(ctx, start.Add(t.timeout), message{headers: headers, body: body})
	result := webhook.Result{
		Outcome:    webhook.Delivered,
		StatusCode: a.status,
		Latency:    time.Since(start),
		Response:   a.body,
	}
	switch {
	case err != nil:
		if ctx.Err() != nil {
			err = errShutdown
		}
		f := explain(err, awaiting)
		result.Outcome, result.Error, result.Local = f.outcome, f.text, f.local
	case !successful(a.status):
		result.Outcome, result.Error, result.RetryAfter = webhook.HTTPError, t.describe(a), a.header.Get("Retry-After")
	}
	if t.limits.KeepBytes <= 0 {
		result.Error = ""
	}
	return result
}

func (t *Target) send(ctx context.Context, deadline time.Time, m message) (answer, error) {
	if err := cmp.Or(t.refusal, ctx.Err()); err != nil {
		return answer{}, err
	}
	if t.login == nil {
		return t.route.post(ctx, deadline, m, t.limits)
	}
	var rejected *token
	for {
		token, err := t.login.token(ctx, deadline, rejected)
		if err != nil {
			return answer{}, err
		}
		m.authorization = token.authorization
		a, err := t.route.post(ctx, deadline, m, t.limits)
		if a.status != http.StatusUnauthorized || rejected != nil {
			return a, err
		}
		rejected = token
	}
}

func statusLine(status int) string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", status, http.StatusText(status)))
}

func (t *Target) describe(a answer) string {
	text := "the server answered " + statusLine(a.status)
	if location := a.header.Get("Location"); a.status/100 == 3 && location != "" {
		text += ", a redirect to " + t.showRedirect(location) + "; redirects are not followed, so use the final URL"
	}
	return text
}

// showRedirect makes a receiver's Location fit for the log: short, printable, and with no credentials,
// query or non-public address.
func (t *Target) showRedirect(raw string) string {
	u, err := url.Parse(raw)
	if err != nil || u.Opaque != "" {
		return "an invalid URL"
	}
	if u.Host != "" {
		var l location
		if l.setAuthority(u.Host) != nil {
			return "an invalid URL"
		}
		if l.addr.IsValid() && t.route.client.resolver.guard.Check(l.addr) != nil {
			return "an address that is not public"
		}
	}
	shown := url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}
	return fmt.Sprintf("%.*s", maxRedirectRunes, cmp.Or(shown.String(), "the same path"))
}
