// Package cluster tests several nodes on one PostgreSQL.
package cluster

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/hookline-dev/hookline/internal/store"
	"github.com/hookline-dev/hookline/internal/testdb"
	"github.com/hookline-dev/hookline/internal/testnet"
	"github.com/hookline-dev/hookline/internal/testserver"
	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

// bothWays runs a test on a direct connection and behind PgBouncer in transaction mode.
func bothWays(t *testing.T, test func(t *testing.T, url string)) {
	t.Helper()
	t.Parallel()
	together(t, map[string]func(*testing.T){
		"direct":    func(t *testing.T) { test(t, testdb.Postgres(t)) },
		"pgbouncer": func(t *testing.T) { test(t, testdb.PgBouncer(t, testdb.Postgres(t))) },
	})
}

// together runs subtests all at once. They mostly wait for leases, and t.Parallel would allow only one for each core.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

func status(c testserver.Caller) wire.Status {
	return testserver.Read[wire.Status](c.Call("GET /v1/status", ""))
}

// awaitShares waits until the nodes, oldest first, hold these numbers of shards.
func awaitShares(t *testing.T, c testserver.Caller, want ...int) {
	t.Helper()
	testserver.Eventually(t, fmt.Sprint("the shares ", want), func() bool {
		var got []int
		for _, node := range status(c).Nodes {
			got = append(got, node.Shards)
		}
		return slices.Equal(got, want)
	})
}

func awaitEmptyBacklog(t *testing.T, c testserver.Caller) {
	t.Helper()
	testserver.Eventually(t, "an empty backlog", func() bool { return status(c).Backlog.Waiting == 0 })
}

// pair starts two nodes that share the shards.
func pair(t *testing.T, url string) (a, b *testserver.Server) {
	t.Helper()
	a = testserver.Start(t, url)
	b = a.Node()
	awaitShares(t, a.Caller, 32, 32)
	return a, b
}

// endpointOfOldest makes an endpoint for which the oldest node sends.
func endpointOfOldest(t *testing.T, url string, workspace testserver.Caller, target string, more ...string) string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url+"&default_query_exec_mode=exec")
	must(t, err)
	defer conn.Close(t.Context())
	for range 100 {
		id := workspace.Endpoint(target, more...).Endpoint.ID
		var key int64
		var owned bool
		must(t, conn.QueryRow(t.Context(), `SELECT max(key) FROM endpoints`).Scan(&key))
		must(t, conn.QueryRow(t.Context(), `SELECT node = (SELECT min(key) FROM nodes) FROM shards WHERE shard = $1`,
			store.ShardOf(webhook.Tick(key))).Scan(&owned))
		if owned {
			return id
		}
		workspace.Call("DELETE /v1/webhooks/"+id, "").Want(200)
	}
	t.Fatal("the oldest node got none of 100 endpoints")
	return ""
}

func publishMany(workspace testserver.Caller, n int) {
	workspace.Call("POST /v1/events/batch", `{"events":[`+strings.Repeat(`,{"type":"a","data":1}`, n)[1:]+`]}`).Want(202)
}

// wantEachOnce waits for the backlog to end, and then demands so many requests, no two for the same event and path.
func wantEachOnce(t *testing.T, c testserver.Caller, receiver *testnet.Receiver, want int) {
	t.Helper()
	awaitEmptyBacklog(t, c)
	distinct := map[string]bool{}
	for _, request := range receiver.All() {
		distinct[request.Target+" "+eventOf(request)] = true
	}
	if len(distinct) != want || receiver.Count() != want {
		t.Errorf("got %d requests for %d deliveries, want %d of each", receiver.Count(), len(distinct), want)
	}
}

func eventOf(request testnet.Request) string { return request.Header.Get("Webhook-Id") }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
