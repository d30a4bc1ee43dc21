package cluster

import (
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/hookline-dev/hookline/internal/server"
	"github.com/hookline-dev/hookline/internal/testdb"
	"github.com/hookline-dev/hookline/internal/testserver"
)

// startTogether starts nodes at the same moment, with the settings of a stopped one.
func startTogether(t *testing.T, settings server.Settings, n int) testserver.Caller {
	t.Helper()
	nodes, errs := make([]*server.Server, n), make([]error, n)
	var starting sync.WaitGroup
	for i := range nodes {
		starting.Go(func() {
			if nodes[i], errs[i] = server.Start(t.Context(), settings); errs[i] == nil {
				t.Cleanup(func() { must(t, nodes[i].Stop()) })
			}
		})
	}
	starting.Wait()
	for _, err := range errs {
		must(t, err)
	}
	return testserver.NewCaller(t, nodes[0].URL, testserver.AdminKey)
}

func TestNodesThatStartTogetherOnAnEmptyDatabaseMigrateOnceAndShareEvenly(t *testing.T) {
	bothWays(t, func(t *testing.T, url string) {
		settings := server.Settings{
			Listen: "127.0.0.1:0", Database: url, AdminKey: []string{testserver.AdminKey}, SecretKey: []string{testserver.SecretKey},
			Log: slog.New(slog.DiscardHandler),
		}
		awaitShares(t, startTogether(t, settings, 5), 13, 13, 13, 13, 12)
	})
}

func TestANodeThatStartsDuringALongMigrationWaitsForIt(t *testing.T) {
	t.Parallel()
	url := testdb.Postgres(t)
	other, err := pgx.Connect(t.Context(), url)
	must(t, err)
	_, err = other.Exec(t.Context(), `SELECT pg_advisory_lock(x'686f6f6b6c696e65'::bigint)`)
	must(t, err)
	var migrating sync.WaitGroup
	defer migrating.Wait()
	migrating.Go(func() {
		defer other.Close(t.Context())
		if _, err := other.Exec(t.Context(), `SELECT pg_sleep(5)`); err != nil { // past the lock's timeout
			t.Error(err)
		}
	})
	awaitShares(t, testserver.Start(t, url).Caller, 64)
}

func TestTwoNodesThatStartOnAThousandWaitingDeliveriesSendEachOnce(t *testing.T) {
	bothWays(t, func(t *testing.T, url string) {
		s := testserver.Start(t, url)
		receiver, acme := s.Receiver(), s.Workspace("acme", `{}`)
		for i := range 20 {
			acme.Endpoint(receiver.URL(fmt.Sprint("/", i)))
		}
		s.Stop()
		s.Settings.Paused = true
		s.Restart()
		publishMany(acme, 50)
		s.Stop()
		s.Settings.Paused = false
		c := startTogether(t, s.Settings, 2)
		c.Call("POST /v1/resume", "").Want(http.StatusOK)
		wantEachOnce(t, c, receiver, 1000)
	})
}

func TestNodesJoinAndLeaveUnderLoadWithEvenSharesAndNoRepeats(t *testing.T) {
	bothWays(t, func(t *testing.T, url string) {
		a := testserver.Start(t, url)
		receiver, acme := a.Receiver(), a.Workspace("acme", `{}`)
		for i := range 16 {
			// The limit keeps a backlog alive through each change.
			acme.Endpoint(receiver.URL(fmt.Sprint("/", i)), `"rateLimit":25`)
		}
		publishMany(acme, 20)
		b := a.Node()
		awaitShares(t, a.Caller, 32, 32)
		publishMany(b.In("acme"), 20)
		c := a.Node()
		awaitShares(t, a.Caller, 22, 21, 21)
		publishMany(c.In("acme"), 20)
		a.Stop()
		awaitShares(t, b.Caller, 32, 32)
		publishMany(b.In("acme"), 20)
		c.Stop()
		awaitShares(t, b.Caller, 64)
		wantEachOnce(t, b.Caller, receiver, 16*80)
	})
}

func TestAStoppingNodeHandsOverEachShardAsSoonAsItsAttemptsAreRecorded(t *testing.T) {
	bothWays(t, func(t *testing.T, url string) {
		a, b := pair(t, url)
		receiver, acme := a.Receiver(), b.Workspace("acme", `{}`)
		id := endpointOfOldest(t, url, acme, receiver.URL("/h"), `"maxInFlight":1`)
		release := receiver.Hang()
		publishMany(acme, 3)
		receiver.Nth(1)

		var stopping sync.WaitGroup
		defer stopping.Wait()
		defer release()
		stopping.Go(a.Stop)
		awaitShares(t, b.Caller, 1, 63)
		if receiver.Count() != 1 {
			t.Errorf("got %d requests while the first is in flight", receiver.Count())
		}
		release()
		awaitShares(t, b.Caller, 64)
		acme.Attempts(id, 3)
		wantEachOnce(t, b.Caller, receiver, 3)
	})
}
