package egress

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/hookline-dev/hookline/internal/testnet"
	"github.com/hookline-dev/hookline/internal/webhook"
)

type protected struct {
	*fixture
	tokens      *testnet.TokenServer
	receiver    *testnet.Receiver
	destination Destination
}

func setUpProtected(t *testing.T) protected {
	t.Helper()
	f := setUp(t)
	tokens, receiver := testnet.NewTokenServer(t, f.ca), testnet.NewReceiver(t, f.ca)
	receiver.Answer(tokens.Protect)
	return protected{f, tokens, receiver, Destination{URL: receiver.URL("/"), Limits: strict, OAuth2: &webhook.OAuth2{
		TokenURL: tokens.URL("/token"), ClientID: tokens.ClientID, ClientSecret: tokens.ClientSecret, Scopes: []string{"a", "b"},
	}}}
}

func TestOneTokenServesConcurrentSendsUntilItIsOldOrRejected(t *testing.T) {
	p := setUpProtected(t)
	for i, change := range []func(){
		func() {},
		p.tokens.Revoke,
		func() { p.advance(testnet.TokenLifetime - tokenMargin) },
		func() { p.destination.EndpointID = "wh_other" },
	} {
		change()
		var senders sync.WaitGroup
		for range 8 {
			senders.Go(func() { p.deliver(p.Target(p.destination)) })
		}
		senders.Wait()
		wantCount(t, "token requests", p.tokens.Count(), i+1)
	}
	if got := string(p.tokens.Next().Body); got != "grant_type=client_credentials&scope=a+b" {
		t.Errorf("the token request was %q", got)
	}
}

func TestATokenIsRenewedOnlyOnceInAnAttempt(t *testing.T) {
	p := setUpProtected(t)
	p.receiver.Status(http.StatusUnauthorized)
	got := p.Target(p.destination).Send(t.Context(), []webhook.Header{{Name: "authorization", Value: "mine"}}, nil)
	wantResult(t, got, webhook.HTTPError, 401, "401")
	wantCount(t, "requests", p.receiver.Count(), 2)
	wantCount(t, "token requests", p.tokens.Count(), 2)
	if got := p.receiver.Next().Header.Values("Authorization"); len(got) != 1 || got[0] == "mine" {
		t.Errorf("Authorization was %q", got)
	}
}

func TestATokenServersFailureFailsTheAttemptWithNoStatus(t *testing.T) {
	answer := func(status int, body string) func(protected) {
		return func(p protected) {
			p.tokens.Answer(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				w.Header().Set("Location", p.receiver.URL("/"))
				w.WriteHeader(status)
				_, _ = io.WriteString(w, body)
			})
		}
	}
	for name, c := range map[string]struct {
		change  func(protected)
		outcome webhook.Outcome
		words   string
	}{
		"wrong secret": {func(p protected) { p.destination.OAuth2.ClientSecret = "x" }, webhook.NetworkError, "401 Unauthorized (invalid_client)"},
		"gone":         {answer(410, ""), webhook.NetworkError, "410"},
		"redirect":     {answer(307, ""), webhook.NetworkError, "307"},
		"no token":     {answer(200, "{}"), webhook.NetworkError, "no usable"},
		"line break":   {answer(200, `{"access_token":"a\r\nB: c"}`), webhook.NetworkError, "no usable"},
		"too large":    {answer(200, strings.Repeat(" ", 33<<10)), webhook.NetworkError, "larger"},
		"private":      {func(p protected) { p.destination.OAuth2.TokenURL = p.twin(p.receiver, private).URL("/") }, webhook.Blocked, "loopback"},
		"plain http":   {func(p protected) { p.destination.OAuth2.TokenURL = "http://" + p.tokens.Addr() }, webhook.Blocked, "token URL"},
	} {
		t.Run(name, func(t *testing.T) {
			p := setUpProtected(t)
			c.change(p)
			wantResult(t, p.send(p.Target(p.destination)), c.outcome, 0, c.words)
			wantCount(t, "requests", p.receiver.Count(), 0)
		})
	}
}

func TestAHungTokenServerUsesUpTheAttemptsTimeout(t *testing.T) {
	t.Parallel()
	p := setUpProtected(t)
	p.tokens.Hang()
	p.destination.Timeout = brief
	wantResult(t, p.send(p.Target(p.destination)), webhook.Timeout, 0, "OAuth2")
}

func TestCredentialsMoveToTheFormOnlyAfterARefusal(t *testing.T) {
	p := setUpProtected(t)
	p.receiver.Status(http.StatusOK)
	p.tokens.Answer(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	wantResult(t, p.send(p.Target(p.destination)), webhook.NetworkError, 0, "closed the connection")
	wantCount(t, "token requests", p.tokens.Count(), 1)

	p.tokens.Answer(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.PostFormValue("client_secret") != p.tokens.ClientSecret {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		_, _ = io.WriteString(w, `{"access_token":"abc"}`)
	})
	p.deliver(p.Target(p.destination))
	if got := p.receiver.Next().Header.Get("Authorization"); got != "Bearer abc" {
		t.Errorf("Authorization was %q", got)
	}
}
