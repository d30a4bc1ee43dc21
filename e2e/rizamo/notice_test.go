package rizamo

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hookline-dev/hookline/internal/testnet"
	"github.com/hookline-dev/hookline/internal/testserver"
	"github.com/hookline-dev/hookline/internal/testwant"
	"github.com/hookline-dev/hookline/wire"
)

// wantMail takes the next message for each of these people, and wants the phrases in each.
func (x *team) wantMail(people string, phrases ...string) (last testnet.Mail) {
	x.t.Helper()
	var to []string
	for range words(people) {
		last = x.smtp.Next()
		to = append(to, strings.ToLower(strings.TrimSuffix(strings.Join(last.To, ","), "@cafe.test")))
		for _, phrase := range phrases {
			if !strings.Contains(last.Body, phrase) {
				x.t.Fatalf("no %q in this mail:\n%s", phrase, last.Body)
			}
		}
	}
	slices.Sort(to)
	testwant.Equal(x.t, "the recipients", to, words(people))
	return last
}

// wantNoMoreMail shows that nothing else is on its way: mail goes in order, and one more message comes next.
func (x *team) wantNoMoreMail() {
	x.t.Helper()
	x.Advance(time.Hour)
	gone := x.Receiver()
	gone.Status(http.StatusGone)
	last := x.Workspace("last", `{"notifyEmails":["last@cafe.test"]}`)
	last.Endpoint(gone.URL("/"))
	last.Publish("a", `{}`)
	x.wantMail("last")
	x.Stop()
	all := x.smtp.All()
	testwant.Equal(x.t, "the last recipient", all[len(all)-1].To, words("last@cafe.test"))
}

func TestMailTellsOwnersThePersonAndNotifyEmailsOnceEach(t *testing.T) {
	eachTeam(t, func(t *testing.T, x *team) {
		x.member("oli", `"role":"owner"`)
		x.Call("PUT /v1/workspaces/cafe/members/mute", `{"role":"owner"}`).Want(http.StatusOK)
		x.Workspace("cafe", `{"name":"Café\r\nBcc: eve@cafe.test","notifyEmails":["ops@cafe.test","ANA@cafe.test"]}`)
		x.hook(x.ben, "/manual").patch(`{"enabled":false}`)
		x.receiver.Status(http.StatusGone)
		h := x.hook(x.ben, "/token-in-path?token-in-query")
		x.publishMany("e", 20)
		mail := x.wantMail("ana ben oli ops", "410 Gone", x.receiver.Addr(), "Café Bcc", "PATCH /v1/webhooks/"+h.id, `{"enabled": true}`, "/replay", "30d")
		if mail.From != "hooks@sender.test" || !strings.Contains(mail.Subject, "disabled") || strings.Contains(mail.Subject+mail.Body, "token-in") || mail.Header.Get("Bcc") != "" {
			t.Errorf("the mail is:\n%s", mail.Raw)
		}

		// Its advice works as written.
		x.receiver.Status(http.StatusOK)
		for line := range strings.Lines(mail.Body) {
			if route, body, ok := strings.Cut(strings.TrimSpace(line), "  "); ok {
				testserver.Read[json.RawMessage](x.ben.Call(route, body))
			}
		}
		h.until("the missed events", func(wire.Endpoint) bool { return len(h.deliveries("status=missed")) == 0 })
		x.wantNoMoreMail()
	})
}

func TestMailOutlastsAMailServerThatIsDownAndARestart(t *testing.T) {
	eachTeam(t, func(t *testing.T, x *team) {
		x.smtp.Down()
		x.receiver.Status(http.StatusGone)
		x.hook(x.ben, "/")
		x.publish("a")
		x.smtp.Refused.Nth(2)
		x.Stop()
		x.smtp.Up()
		x.Advance(time.Hour)
		x.Restart()
		x.wantMail("ana ben", "410 Gone")
		x.Restart()
		x.wantNoMoreMail()
	})
}

func TestWithoutAMailServerTheLogSaysSoOnce(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, "")
	gone := s.Receiver()
	gone.Status(http.StatusGone)
	cafe := s.Workspace("cafe", `{"notifyEmails":["ops@cafe.test"]}`)
	id := cafe.Endpoint(gone.URL("/")).Endpoint.ID
	cafe.Publish("a", `{}`)
	cafe.Attempts(id, 1)
	testwant.Equal(t, "lines about mail", strings.Count(s.Log(), "no mail will go"), 1)
}

func TestAThousandEventsThatRunOutOfAttemptsRaiseOneNotice(t *testing.T) {
	eachTeam(t, func(t *testing.T, x *team) {
		x.policy(`"retryDelays":[]`, `"breaker":null`, `"mailOn":["failing"]`)
		x.receiver.Status(500)
		h := x.hook(x.ana, "/")
		x.publishMany("e", 1000)
		h.drained()
		testwant.Equal(t, "notices", len(x.notices("endpoint.failing")), 1)
		x.Advance(day)
		x.fail(h, "next", 1)
		testwant.Equal(t, "notices after a day", len(x.notices("endpoint.failing")), 2)
		x.wantMail("ana ana", "is failing", "status 500")
		x.wantNoMoreMail()
	})
}

func TestABreakerThatOpensAgainWithinADayIsReportedWhenTheDayIsOver(t *testing.T) {
	eachTeam(t, func(t *testing.T, x *team) {
		h := x.tripped(`"mailOn":["failing"]`)
		x.wantMail("ana ben", "is failing", h.get().DisablesAt.Format("2 January 2006, 15:04 UTC"))
		x.receiver.Status(200, 500)
		x.publish("good")
		h.probe(time.Hour)
		testwant.Equal(t, "recoveries", len(x.notices("endpoint.recovered")), 1)
		x.fail(h, "again", 10)
		x.publishMany("h", 2)
		h.probe(time.Hour)
		testwant.Equal(t, "notices within the day", len(x.notices("endpoint.failing")), 1)
		h.probe(day)
		testwant.Equal(t, "notices after it", len(x.notices("endpoint.failing")), 2)
	})
}

func TestAPolicyMayDisableTheEndpointsOfAMemberWhoLeaves(t *testing.T) {
	eachTeam(t, func(t *testing.T, x *team) {
		x.policy(`"onMemberRemoved":"disable"`)
		h := x.hook(x.ben, "/", `"paused":true`).as(x.ana)
		x.publish("a")
		x.Call("DELETE /v1/workspaces/cafe/members/ben", "").Want(http.StatusOK)
		e := h.get()
		testwant.Equal(t, "the endpoint", []string{*e.DisabledReason, personOf(e), h.outcomes("a")[0]}, words("member_removed nobody endpoint_disabled"))
		x.wantMail("ana", "has left the team")
		testwant.Equal(t, "once an owner enables it", personOf(h.patch(`{"enabled":true}`)), "ana")
	})
}

func TestTheOperatorHearsOfAnEndpointsWholeLife(t *testing.T) {
	eachTeam(t, func(t *testing.T, x *team) {
		ears := x.Receiver()
		x.In("_operator").Endpoint(ears.URL("/"))
		h := x.tripped()
		x.receiver.Status(200, 410)
		x.publish("good")
		h.probe(time.Hour)
		x.publish("gone")
		h.disabled()
		h.patch(`{"enabled":true}`)
		h.as(x.key(`{"name":"ci"}`)).call("POST", "/rotate-secret", "").Want(http.StatusOK)
		h.as(x.admin).call("DELETE", "", "").Want(http.StatusOK)

		testwant.Equal(t, "the notices", pick(x.notices("endpoint.*"), func(e wire.Event) string {
			var data struct {
				Workspace, EndpointID, Host, Reason string
				By                                  wire.Actor
			}
			testwant.NoError(t, json.Unmarshal(e.Data, &data))
			testwant.Equal(t, "the subject", []string{data.Workspace, data.EndpointID, data.Host}, []string{"cafe", h.id, x.receiver.Addr()})
			return strings.TrimPrefix(e.Type, "endpoint.") + ":" + data.Reason + data.By.Name
		}), words("created:BEN failing: recovered: disabled:gone updated:BEN secret_rotated:ci deleted:Operator"))
		ears.Nth(7)
		for _, request := range ears.All() {
			if strings.Contains(string(request.Body), "token-in-path") {
				t.Errorf("a notice shows the URL: %s", request.Body)
			}
		}
	})
}

func TestTheOperatorsWorkspaceIsFixedAndItsFailuresRaiseNoEvents(t *testing.T) {
	eachTeam(t, func(t *testing.T, x *team) {
		operator := x.In("_operator")
		x.receiver.Status(http.StatusGone)
		own := x.hook(operator, "/")
		x.hook(x.ana, "/")
		own.disabled()
		testwant.Equal(t, "notices", pick(x.notices("endpoint.*"), func(e wire.Event) string { return e.Type }), words("endpoint.created"))
		operator.Call("POST /v1/events", `{"type":"endpoint.created","data":{}}`).Refused(403, wire.Forbidden)
		operator.Call("POST /v1/events/cancel", `{"since":"2020-01-01T00:00:00Z"}`).Refused(400, wire.InvalidRequest, "workspace")
		x.Call("PUT /v1/workspaces/_operator", `{"policy":"rizamo"}`).Refused(400, wire.InvalidRequest, "policy")
		x.Call("DELETE /v1/workspaces/_operator", "").Refused(403, wire.Forbidden)
	})
}
