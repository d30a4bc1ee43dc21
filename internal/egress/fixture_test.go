package egress

import (
	"bufio"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hookline-dev/hookline/internal/testnet"
	"github.com/hookline-dev/hookline/internal/webhook"
)

const (
	host    = "receiver.test"
	allowed = "127.0.0.1"
	// private is loopback like everything here, and outside the allowed range.
	private = "127.0.0.2"
	// brief is the timeout of sends that are meant to run into it.
	brief = 300 * time.Millisecond

	ok = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"
)

var (
	lenient = webhook.ResponseLimits{MaxHeaderBytes: 64 << 10, MaxBytes: 32 << 10, KeepBytes: 1024}
	strict  = webhook.ResponseLimits{MaxHeaderBytes: 8 << 10, MaxBytes: 32 << 10, FailPastMaxBytes: true, KeepBytes: 1024}
)

type fixture struct {
	*Client
	t       testing.TB
	ca      *testnet.CA
	dns     *testnet.DNS
	elapsed atomic.Int64 // the client's clock stands still until advance
}

func setUp(t testing.TB, changes ...func(*Settings)) *fixture {
	t.Helper()
	f := &fixture{t: t, ca: testnet.NewCA(t), dns: testnet.NewDNS(t)}
	f.dns.Set(host, allowed)
	start := time.Now()
	settings := Settings{
		AllowNets: []netip.Prefix{netip.MustParsePrefix(allowed + "/32")},
		DNSServer: f.dns.Addr(),
		CAFile:    f.ca.File,
		Now:       func() time.Time { return start.Add(time.Duration(f.elapsed.Load())) },
	}
	for _, change := range changes {
		change(&settings)
	}
	var err error
	if f.Client, err = New(settings); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Close)
	return f
}

func allow(prefix string) func(*Settings) {
	return func(s *Settings) { s.AllowNets = append(s.AllowNets, netip.MustParsePrefix(prefix)) }
}

func (f *fixture) advance(d time.Duration) { f.elapsed.Add(int64(d)) }

func (f *fixture) target(url string) *Target { return f.Target(Destination{URL: url, Limits: lenient}) }

func (f *fixture) send(target *Target) webhook.Result {
	return target.Send(f.t.Context(), nil, []byte("{}"))
}

// deliver fails the test unless a send is delivered.
func (f *fixture) deliver(target *Target) {
	f.t.Helper()
	wantResult(f.t, f.send(target), webhook.Delivered, http.StatusOK, "")
}

// A peer is the receiver's end of a connection, for tests that write its bytes themselves.
type peer struct {
	net.Conn
	reader *bufio.Reader
	number int64 // of the connection, from 1
}

// raw starts a TLS server and returns its URL.
func (f *fixture) raw(serve func(peer)) (string, *testnet.Server) {
	config := f.ca.ServerConfig()
	var connections atomic.Int64
	server := testnet.NewServer(f.t, func(conn net.Conn) {
		secure := tls.Server(conn, config)
		serve(peer{secure, bufio.NewReader(secure), connections.Add(1)})
	})
	return "https://" + server.Addr(), server
}

// request reads a whole request, and reports false at the connection's end.
func (p peer) request() bool {
	r, err := http.ReadRequest(p.reader)
	if err == nil {
		_, err = io.Copy(io.Discard, r.Body)
	}
	return err == nil
}

func (p peer) say(text string) bool {
	_, err := io.WriteString(p, text)
	return err == nil
}

// answerAll gives every request the same answer, until the sender closes.
func (p peer) answerAll(text string) {
	for p.request() {
		p.say(text)
	}
}

// wantResult also checks that the error shows no address and that the failure is not counted as ours.
func wantResult(t testing.TB, got webhook.Result, outcome webhook.Outcome, status int, words string) {
	t.Helper()
	if got.Outcome != outcome || got.StatusCode != status || !strings.Contains(got.Error, words) ||
		got.Local || strings.Contains(got.Error, "127.0.0.") {
		t.Errorf("got %s %d %q, local %v; want %s %d with %q", got.Outcome, got.StatusCode, got.Error, got.Local, outcome, status, words)
	}
}

// wantError wants no error if words is empty.
func wantError(t testing.TB, subject string, err error, words string) {
	t.Helper()
	if (err == nil) != (words == "") || err != nil && !strings.Contains(err.Error(), words) {
		t.Errorf("%.80q: got %v, want %q", subject, err, words)
	}
}

func wantCount(t testing.TB, what string, got, want int) {
	t.Helper()
	if got != want {
		t.Errorf("%s: %d, want %d", what, got, want)
	}
}
