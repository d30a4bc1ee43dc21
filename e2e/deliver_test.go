package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hookline-dev/hookline/internal/testserver"
)

func TestAFailedDeliveryIsRetriedWithTheSameBytesAfterARestartAndInAReplay(t *testing.T) {
	testserver.Each(t, func(t *testing.T, s *testserver.Server) {
		const data = `{"z":616581622363398142,"a":1.10, "s":"\u00e9<"}`
		receiver := s.Receiver()
		receiver.Status(http.StatusInternalServerError, http.StatusOK)
		acme := s.Workspace("acme", `{}`)
		id := acme.Endpoint(receiver.URL("/h")).Endpoint.ID
		event := acme.Publish("order.paid", data)
		acme.Attempts(id, 1)

		s.Restart()
		s.Advance(6 * time.Second)
		if log := acme.Attempts(id, 2); log[0].Outcome != "delivered" || log[0].Attempt != 2 || log[1].Outcome != "http_error" {
			t.Fatalf("the log is %+v", log)
		}
		acme.Call("POST /v1/webhooks/"+id+"/replay", `{"eventIds":["`+event.ID+`"]}`).Want(http.StatusAccepted)
		acme.Attempts(id, 3)

		shown := string(acme.Call("GET /v1/events/"+event.ID, "").Want(http.StatusOK).Body)
		if !strings.HasSuffix(shown, `"data":`+data+"}") || !strings.Contains(string(acme.Call("GET /v1/events", "").Body), shown) {
			t.Errorf("the API shows %s", shown)
		}
		for _, request := range receiver.All() {
			if string(request.Body) != shown {
				t.Errorf("the receiver got %s, want %s", request.Body, shown)
			}
		}
	})
}
