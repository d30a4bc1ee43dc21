package operate

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/hookline-dev/hookline/internal/testdb"
	"github.com/hookline-dev/hookline/internal/testnet"
	"github.com/hookline-dev/hookline/internal/testserver"
)

const event = `{"type":"a","data":1}`

// link is a relay to a database that can go silent: it then takes connections and bytes, and passes nothing on.
type link struct {
	url  string
	gate sync.RWMutex
}

func newLink(t *testing.T) *link {
	t.Helper()
	database, err := url.Parse(testdb.Postgres(t))
	if err != nil {
		t.Fatal(err)
	}
	l, to := new(link), database.Host
	database.Host = testnet.NewServer(t, func(near net.Conn) {
		far, err := net.Dial("tcp", to)
		if err != nil {
			return
		}
		go l.pass(near, far)
		l.pass(far, near)
	}).Addr()
	l.url = database.String()
	return l
}

func (l *link) pass(to, from net.Conn) {
	defer to.Close()
	_, _ = io.Copy(gated{to, &l.gate}, from)
}

type gated struct {
	to   io.Writer
	gate *sync.RWMutex
}

func (g gated) Write(p []byte) (int, error) {
	g.gate.RLock()
	defer g.gate.RUnlock()
	return g.to.Write(p)
}

func (l *link) silence() (restore func()) {
	l.gate.Lock()
	return sync.OnceFunc(l.gate.Unlock)
}

// surviveOutage checks what a server answers while its database is away, and that it then goes on by itself.
func surviveOutage(t *testing.T, databaseURL string, cut func() (restore func())) {
	t.Helper()
	s := testserver.Start(t, databaseURL)
	receiver, acme := s.Receiver(), s.Workspace("acme", `{"paused":true}`)
	acme.Endpoint(receiver.URL("/"))
	uncached := s.Workspace("uncached", `{}`)
	before := acme.Publish("a", "1")
	s.Call("GET /readyz", "").Want(http.StatusOK)

	restore := cut()
	defer restore()
	answers := make(chan testserver.Answer, 3)
	for _, c := range []testserver.Caller{acme, acme.With("Idempotency-Key", "k"), uncached} {
		go func() {
			answer, _ := c.Try("POST /v1/events", event)
			answers <- answer
		}()
	}
	if got := scrape(t, s.Caller); got["hookline_database_up"] != 0 || got[acceptedEvents] != 1+ownEvent {
		t.Errorf("the metrics are %v", got)
	} else if _, shown := got["hookline_deliveries_waiting"]; shown {
		t.Error("a backlog that cannot be read is shown")
	}
	for range cap(answers) {
		wantRetry(t, <-answers)
	}
	wantRetry(t, s.Call("GET /readyz", ""), "database")
	s.Call("GET /healthz", "").Want(http.StatusOK)

	restore()
	awaitReady(t, s.Caller, http.StatusOK)
	testserver.Eventually(t, "a publish", func() bool { return acme.Call("POST /v1/events", event).Status == http.StatusAccepted })
	testserver.Eventually(t, "a resume", func() bool { return s.Call("PUT /v1/workspaces/acme", `{"paused":false}`).Status == http.StatusOK })
	receiver.Until(func(all []testnet.Request) bool {
		return len(all) >= 2 && strings.Contains(bodies(all), before.ID)
	})
	awaitSeries(t, s.Caller, map[string]float64{"hookline_database_up": 1, `hookline_publishes_refused_total{reason="overload"}`: 0})
	if refused := scrape(t, s.Caller)[`hookline_publishes_refused_total{reason="database"}`]; refused < 3 {
		t.Errorf("%v refusals were counted", refused)
	}
}

func bodies(requests []testnet.Request) string {
	var all strings.Builder
	for _, request := range requests {
		all.Write(request.Body)
	}
	return all.String()
}

func TestAStoppedDatabaseIsA503UntilItIsBack(t *testing.T) {
	t.Parallel()
	database := testdb.Start(t)
	surviveOutage(t, database.URL(), func() func() {
		database.Stop()
		return sync.OnceFunc(database.Start)
	})
}

func TestASilentDatabaseIsA503UntilItIsBack(t *testing.T) {
	t.Parallel()
	l := newLink(t)
	surviveOutage(t, l.url, l.silence)
}

func TestOverloadIsRefusedFirstAndCallsThatWereGivenUpOnAreNotStored(t *testing.T) {
	t.Parallel()
	l := newLink(t)
	s := testserver.Start(t, l.url)
	acme := s.Workspace("acme", `{}`)
	acme.Publish("a", "1")
	restore := l.silence()
	defer restore()
	answers := make(chan testserver.Answer, 34) // two batches more than may wait
	for range cap(answers) {
		go func() {
			answer, _ := acme.Try("POST /v1/events/batch", batch(1000, "1"))
			answers <- answer
		}()
	}
	wantRetry(t, <-answers, "too many events")
	for range cap(answers) - 1 {
		wantRetry(t, <-answers)
	}
	restore()
	testserver.Eventually(t, "a publish", func() bool { return acme.Call("POST /v1/events", event).Status == http.StatusAccepted })
	awaitSeries(t, s.Caller, map[string]float64{acceptedEvents: 2})
}
