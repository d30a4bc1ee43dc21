package testserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hookline-dev/hookline/internal/testwant"
	"github.com/hookline-dev/hookline/wire"
)

// Workspace creates or changes a workspace, and gives a caller within it.
func (c Caller) Workspace(id, fields string) Caller {
	c.t.Helper()
	c.Call("PUT /v1/workspaces/"+id, fields).Want(http.StatusOK)
	return c.In(id)
}

// Endpoint creates an endpoint. more is further members of its JSON, such as `"events": ["a"]`.
func (c Caller) Endpoint(url string, more ...string) wire.EndpointWithSecret {
	c.t.Helper()
	return Read[wire.EndpointWithSecret](c.Call("POST /v1/webhooks", object(fmt.Sprintf(`"url":%q`, url), more)))
}

// Publish publishes an event. more is further members of its JSON, such as `"id": "a"`.
func (c Caller) Publish(eventType, data string, more ...string) wire.Receipt {
	c.t.Helper()
	return Read[wire.Receipt](c.Call("POST /v1/events", object(fmt.Sprintf(`"type":%q,"data":%s`, eventType, data), more)))
}

func object(first string, more []string) string {
	return "{" + strings.Join(append([]string{first}, more...), ",") + "}"
}

// Attempts waits until an endpoint's log has at least n lines, and gives its first page, newest first.
func (c Caller) Attempts(endpointID string, n int) (attempts []wire.Attempt) {
	c.t.Helper()
	Eventually(c.t, fmt.Sprintf("%d attempts of %s", n, endpointID), func() bool {
		attempts = Read[wire.List[wire.Attempt]](c.Call("GET /v1/webhooks/"+endpointID+"/attempts", "")).Data
		return len(attempts) >= n
	})
	return attempts
}

// PublishMany publishes n equal events in batches, and gives the last batch's receipts.
func (c Caller) PublishMany(n int, eventType, data string) (receipts []wire.Receipt) {
	c.t.Helper()
	for ; n > 0; n -= wire.MaxBatchEvents {
		body := Batch(min(n, wire.MaxBatchEvents), fmt.Sprintf(`{"type":%q,"data":%s}`, eventType, data))
		receipts = Read[wire.Receipts](c.Call("POST /v1/events/batch", body).Want(http.StatusAccepted)).Data
	}
	return receipts
}

// Batch gives the body of a batch that holds one event n times.
func Batch(n int, event string) string {
	return `{"events":[` + strings.Repeat(","+event, n)[1:] + `]}`
}

// NewKey makes a workspace key.
func (c Caller) NewKey(workspace, fields string) wire.KeyWithSecret {
	c.t.Helper()
	return Read[wire.KeyWithSecret](c.Call("POST /v1/workspaces/"+workspace+"/keys", fields).Want(http.StatusOK))
}

// All reads a list to its end. The path must have a query, if only an empty one.
func All[T any](c Caller, path string) (all []T) {
	c.t.Helper()
	for cursor := ""; ; {
		page := Read[wire.List[T]](c.Call("GET "+path+cursor, ""))
		if all = append(all, page.Data...); page.Next == nil {
			return all
		}
		cursor = "&cursor=" + *page.Next
	}
}

// Together makes the same call n times at once, through the callers in turn.
func Together(n int, route, body string, callers ...Caller) []Answer {
	t := callers[0].t
	t.Helper()
	answers, failures := make([]Answer, n), make([]error, n)
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() { answers[i], failures[i] = callers[i%len(callers)].Try(route, body) })
	}
	calls.Wait()
	testwant.NoError(t, errors.Join(failures...))
	return answers
}

// Status describes the service.
func (c Caller) Status() wire.Status {
	c.t.Helper()
	return Read[wire.Status](c.Call("GET /v1/status", ""))
}

// AwaitBacklog waits until so many deliveries wait.
func (c Caller) AwaitBacklog(waiting int) {
	c.t.Helper()
	Eventually(c.t, fmt.Sprint("a backlog of ", waiting), func() bool { return c.Status().Backlog.Waiting == waiting })
}

// AwaitShares waits until the nodes, oldest first, hold these numbers of shards.
func (c Caller) AwaitShares(want ...int) {
	c.t.Helper()
	Eventually(c.t, fmt.Sprint("the shares ", want), func() bool {
		return slices.EqualFunc(c.Status().Nodes, want, func(node wire.Node, shards int) bool { return node.Shards == shards })
	})
}

// FromYAML turns a policy into the JSON that the API takes.
func FromYAML(t testing.TB, text []byte) string {
	t.Helper()
	var policy map[string]any
	testwant.NoError(t, yaml.Unmarshal(text, &policy))
	text, err := json.Marshal(policy)
	testwant.NoError(t, err)
	return string(text)
}

// Eventually polls for a state that nothing signals, such as a commit seen through the API.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}
