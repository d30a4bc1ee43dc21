package testnet

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"
)

// TokenLifetime is the expires_in of a TokenServer's tokens. Only Revoke really ends them.
const TokenLifetime = 10 * time.Minute

// A TokenServer grants OAuth2 tokens to one client. Any path of its receiver is the token URL.
type TokenServer struct {
	*Receiver

	ClientID, ClientSecret string

	valid sync.Map
}

// NewTokenServer starts a token server. It takes credentials in the header or in the form.
func NewTokenServer(t testing.TB, ca *CA, opts ...Option) *TokenServer {
	t.Helper()
	s := &TokenServer{Receiver: NewReceiver(t, ca, opts...), ClientID: "hookline", ClientSecret: "s+/" + rand.Text()}
	s.Answer(s.grant)
	return s
}

func (s *TokenServer) grant(w http.ResponseWriter, r *http.Request) {
	id, secret := r.PostFormValue("client_id"), r.PostFormValue("client_secret")
	if user, password, ok := r.BasicAuth(); ok { // form-encoded first (RFC 6749, 2.3.1)
		id, _ = url.QueryUnescape(user)
		secret, _ = url.QueryUnescape(password)
	}
	w.Header().Set("Content-Type", "application/json")
	switch {
	case id != s.ClientID || secret != s.ClientSecret:
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = fmt.Fprint(w, `{"error":"invalid_client"}`)
	case r.PostFormValue("grant_type") != "client_credentials":
		w.WriteHeader(http.StatusBadRequest)
		_, _ = fmt.Fprint(w, `{"error":"unsupported_grant_type"}`)
	default:
		token := rand.Text()
		s.valid.Store(token, true)
		_, _ = fmt.Fprintf(w, `{"access_token":%q,"token_type":"bearer","expires_in":%.0f}`, token, TokenLifetime.Seconds())
	}
}

// Revoke ends every token granted so far.
func (s *TokenServer) Revoke() { s.valid.Clear() }

// Protect is an answer for a receiver: 200 to a request with a valid token, and 401 to any other.
func (s *TokenServer) Protect(w http.ResponseWriter, r *http.Request) {
	token, bearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if _, valid := s.valid.Load(token); !bearer || !valid {
		w.WriteHeader(http.StatusUnauthorized)
	}
}
