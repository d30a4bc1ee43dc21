// Package spine tests the way of an event from the publish to the receiver, and the process around it.
package spine

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ncruces/go-sqlite3"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/hookline-dev/hookline/internal/store"
	"github.com/hookline-dev/hookline/internal/testnet"
	"github.com/hookline-dev/hookline/internal/testserver"
	"github.com/hookline-dev/hookline/internal/testwant"
	"github.com/hookline-dev/hookline/wire"
)

func same[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func each[T, V any](items []T, get func(T) V) (values []V) {
	for _, item := range items {
		values = append(values, get(item))
	}
	return values
}

func idOf(r testnet.Request) string { return r.Header.Get("Webhook-Id") }

func eventID(e wire.Event) string { return e.ID }

func outcome(a wire.Attempt) string { return a.Outcome }

// verifies asks the official Go library, with its default settings.
func verifies(t *testing.T, secret string, r testnet.Request) bool {
	t.Helper()
	verifier, err := standardwebhooks.NewWebhook(secret)
	testwant.NoError(t, err)
	return verifier.Verify(r.Body, r.Header) == nil
}

// under gives a workspace whose policy differs from standard in these fields.
func under(admin testserver.Caller, policy string) testserver.Caller {
	admin.Call("PUT /v1/policies/own", policy).Want(http.StatusOK)
	return admin.Workspace("acme", `{"policy":"own"}`)
}

func page[T any](c testserver.Caller, path string) wire.List[T] {
	return testserver.Read[wire.List[T]](c.Call("GET "+path, ""))
}

func endpoint(c testserver.Caller, id string) wire.Endpoint {
	return testserver.Read[wire.EndpointAnswer](c.Call("GET /v1/webhooks/"+id, "")).Endpoint
}

func asJSON[T any](t *testing.T, value T) string {
	t.Helper()
	text, err := json.Marshal(value)
	testwant.NoError(t, err)
	return string(text)
}

// execute runs SQL on a server's database behind its back.
func execute(t *testing.T, data, databaseURL, sql string) {
	t.Helper()
	if databaseURL != "" {
		_, err := testserver.Connect(t, databaseURL).Exec(t.Context(), sql)
		testwant.NoError(t, err)
		return
	}
	conn, err := sqlite3.Open(filepath.Join(data, store.FileName))
	testwant.NoError(t, err)
	defer conn.Close()
	testwant.NoError(t, conn.Exec(fmt.Sprintf("PRAGMA busy_timeout = %d; %s", testnet.Patience.Milliseconds(), sql)))
}
