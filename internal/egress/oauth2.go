package egress

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/hookline-dev/hookline/internal/webhook"
)

const (
	// assumedTokenLifetime is for a server that states none.
	assumedTokenLifetime = time.Hour
	maxTokenLifetime     = 24 * time.Hour
	// tokenMargin keeps a token from expiring on its way.
	tokenMargin = 30 * time.Second
)

type token struct {
	authorization string
	renewAt       time.Time
}

// A tokenCache belongs to the client, since a Target goes whenever its endpoint has nothing to send.
type tokenCache struct {
	slots sync.Map // login key → *tokenSlot
}

type tokenSlot struct {
	current  atomic.Pointer[token]
	fetching chan struct{} // a lock that can be waited for under a deadline
}

func (c *tokenCache) slot(key string) *tokenSlot {
	found, ok := c.slots.Load(key)
	if !ok {
		found, _ = c.slots.LoadOrStore(key, &tokenSlot{fetching: make(chan struct{}, 1)})
	}
	slot, _ := found.(*tokenSlot)
	return slot
}

// usable returns nil if a new token is needed.
func (s *tokenSlot) usable(now time.Time, rejected *token) *token {
	if t := s.current.Load(); t != nil && t != rejected && now.Before(t.renewAt) {
		return t
	}
	return nil
}

func (c *tokenCache) sweep(now time.Time) {
	for key, found := range c.slots.Range {
		if slot, _ := found.(*tokenSlot); slot.usable(now, nil) == nil && len(slot.fetching) == 0 {
			c.slots.Delete(key)
		}
	}
}

// A login gets one endpoint's tokens by the client credentials grant (RFC 6749, 4.4).
type login struct {
	route  *route
	key    string
	config clientcredentials.Config
	limits webhook.ResponseLimits
}

func newLogin(r *route, endpointID string, o webhook.OAuth2, limits webhook.ResponseLimits) *login {
	limits.KeepBytes, limits.FailPastMaxBytes = limits.MaxBytes, true // half a token is no use
	return &login{
		route: r,
		key:   fingerprint(append([]string{endpointID, r.key, o.TokenURL, o.ClientID, o.ClientSecret}, o.Scopes...)...),
		config: clientcredentials.Config{
			TokenURL: r.location.String(), ClientID: o.ClientID, ClientSecret: o.ClientSecret, Scopes: o.Scopes,
		},
		limits: limits,
	}
}

// token returns a token other than rejected. Sends that need one at the same moment share a single fetch.
func (l *login) token(ctx context.Context, deadline time.Time, rejected *token) (*token, error) {
	client := l.route.client
	slot := client.tokens.slot(l.key)
	if t := slot.usable(client.now(), rejected); t != nil {
		return t, nil
	}
	select {
	case slot.fetching <- struct{}{}:
		defer func() { <-slot.fetching }()
	case <-time.After(time.Until(deadline)):
		return nil, fail(webhook.Timeout, "could not get an OAuth2 token: timed out while %s", awaiting)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if t := slot.usable(client.now(), rejected); t != nil {
		return t, nil
	}
	t, err := l.fetch(ctx, deadline)
	slot.current.Store(t)
	if err != nil {
		f := *explainTokenError(err)
		f.text = "could not get an OAuth2 token: " + f.text
		return nil, &f
	}
	return t, nil
}

func (l *login) fetch(ctx context.Context, deadline time.Time) (*token, error) {
	client := &http.Client{
		Transport:     &tokenTransport{login: l, deadline: deadline},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	got, err := l.config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if err != nil {
		return nil, err
	}
	authorization := got.Type() + " " + got.AccessToken
	if !httpguts.ValidHeaderFieldValue(authorization) {
		return nil, errors.New("the token does not fit a header")
	}
	lifetime := assumedTokenLifetime
	if !got.Expiry.IsZero() {
		lifetime = min(time.Until(got.Expiry), maxTokenLifetime)
	}
	return &token{authorization, l.route.client.now().Add(lifetime - min(tokenMargin, lifetime/2))}, nil
}

var oauthErrorCode = regexp.MustCompile(`^[a-z_]{1,40}$`)

// explainTokenError never gives the token server's status as the attempt's: its 410 must disable nothing.
func explainTokenError(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	refused, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return fail(webhook.NetworkError, "the answer held no usable access_token; check tokenUrl")
	}
	said := statusLine(refused.Response.StatusCode)
	if oauthErrorCode.MatchString(refused.ErrorCode) {
		said += " (" + refused.ErrorCode + ")"
	}
	return fail(webhook.NetworkError, "the server answered %s; check tokenUrl, clientId, clientSecret and scopes", said)
}

// tokenTransport carries the oauth2 package's requests over the login's route.
type tokenTransport struct {
	login    *login
	deadline time.Time
	// failed is why no answer came. After any error the package tries again with the credentials in the
	// form, which only helps when a server has refused them in the header.
	failed error
}

func (t *tokenTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err := errors.Join(t.failed, err, request.Body.Close()); err != nil {
		return nil, err
	}
	a, err := t.login.route.post(request.Context(), t.deadline, message{
		headers: []webhook.Header{
			{Name: "Content-Type", Value: request.Header.Get("Content-Type")},
			{Name: "Accept", Value: "application/json"},
			{Name: "User-Agent", Value: "Hookline/1"}, // firewalls refuse requests with none
		},
		authorization: request.Header.Get("Authorization"),
		body:          body,
	}, t.login.limits)
	if err != nil {
		t.failed = err
		return nil, err
	}
	a.header.Del("Location") // or http.Client would parse it, and could fail on that
	return &http.Response{StatusCode: a.status, Header: a.header, Body: io.NopCloser(bytes.NewReader(a.body))}, nil
}
