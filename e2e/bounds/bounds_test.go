// Package bounds tests what one tenant or one call can make the whole server hold or do.
package bounds

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hookline-dev/hookline/internal/testserver"
	"github.com/hookline-dev/hookline/wire"
)

func batch(n int) string {
	return `{"events":[` + strings.Repeat(`,{"type":"a","data":1}`, n)[1:] + `]}`
}

func waiting(c testserver.Caller, id string) int {
	return testserver.Read[wire.EndpointAnswer](c.Call("GET /v1/webhooks/"+id, "")).Endpoint.Waiting
}

func TestAReplayDoesNotDoubleWhatALaneHasInFlightOrLoaded(t *testing.T) {
	testserver.Each(t, func(t *testing.T, s *testserver.Server) {
		receiver, acme := s.Receiver(), s.Workspace("acme", `{}`)
		release := receiver.Hang()
		id := acme.Endpoint(receiver.URL("/")).Endpoint.ID
		acme.Call("POST /v1/events/batch", batch(20)).Want(http.StatusAccepted)
		receiver.Nth(4)
		if replay := testserver.Read[wire.ReplayAnswer](acme.Call("POST /v1/webhooks/"+id+"/replay", `{}`)).Replay; replay.Queued != 20 {
			t.Fatalf("the replay is %+v", replay)
		}
		release()
		testserver.Eventually(t, "the backlog to drain", func() bool { return waiting(acme, id) == 0 })
		if s.Stop(); receiver.Count() != 20 {
			t.Errorf("the receiver got %d requests for 20 events", receiver.Count())
		}
	})
}

func TestAnEventThatExpiresBehindARateLimitIsNotSent(t *testing.T) {
	testserver.Each(t, func(t *testing.T, s *testserver.Server) {
		s.Call("PUT /v1/policies/default", `{"retention":"10m","retryDelays":[]}`).Want(http.StatusOK)
		receiver, acme := s.Receiver(), s.Workspace("acme", `{}`)
		id := acme.Endpoint(receiver.URL("/"), `"rateLimit":0.001`).Endpoint.ID
		acme.Call("POST /v1/events/batch", batch(2)).Want(http.StatusAccepted)
		acme.Attempts(id, 1)
		s.Advance(20 * time.Minute)
		if last := acme.Attempts(id, 1)[0]; last.Outcome != "expired" {
			t.Errorf("the log ends with %+v", last)
		}
		if s.Stop(); receiver.Count() != 1 {
			t.Errorf("the receiver got %d requests, want the first only", receiver.Count())
		}
	})
}

func TestAWideFanOutIsRefusedPastTheLimitAndCancelledInSteps(t *testing.T) {
	testserver.Each(t, func(t *testing.T, s *testserver.Server) {
		const endpoints, events = 101, 90
		s.Call("PUT /v1/policies/default", `{"maxEndpoints":200}`).Want(http.StatusOK)
		receiver, acme := s.Receiver(), s.Workspace("acme", `{"paused":true}`)
		var id string
		for range endpoints {
			id = acme.Endpoint(receiver.URL("/")).Endpoint.ID
		}
		acme.Call("POST /v1/events/batch", batch(1000)).Refused(http.StatusRequestEntityTooLarge, wire.PayloadTooLarge, "101000 deliveries", "split")
		acme.Call("POST /v1/events/batch", batch(events)).Want(http.StatusAccepted)

		job := testserver.Read[wire.CancellationAnswer](s.Call("POST /v1/events/cancel", `{"since":"2020-01-01T00:00:00Z"}`)).Job
		testserver.Eventually(t, "the cancellation", func() bool {
			job = testserver.Read[wire.CancellationAnswer](s.Call("GET /v1/cancellations/"+job.ID, "")).Job
			return job.Status == "done"
		})
		if job.Events != events || job.Cancelled != events*endpoints || waiting(acme, id) != 0 {
			t.Errorf("the job is %+v, and %d deliveries still wait", job, waiting(acme, id))
		}
	})
}

func TestAnIDOfAMuchLargerEventIsAConflictAndWhiteSpaceIsNot(t *testing.T) {
	testserver.Each(t, func(t *testing.T, s *testserver.Server) {
		acme := s.Workspace("acme", `{}`)
		acme.Publish("a", fmt.Sprintf("%q", strings.Repeat("x", 100_000)), `"id":"large"`)
		acme.Publish("a", "{\n        \"n\": 1\n}", `"id":"spaced"`)
		acme.Call("POST /v1/events", `{"type":"a","data":"x","id":"large"}`).Refused(http.StatusConflict, wire.Conflict, "large")
		if !acme.Publish("a", `{"n":1}`, `"id":"spaced"`).Duplicate {
			t.Error("the same data without its white space is no duplicate")
		}
	})
}
