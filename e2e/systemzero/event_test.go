package systemzero

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/hookline-dev/hookline/internal/testserver"
	"github.com/hookline-dev/hookline/internal/testwant"
	"github.com/hookline-dev/hookline/wire"
)

func (c customer) tryPublish(eventType, data string) testserver.Answer {
	return c.operator.Call("POST /v1/events", fmt.Sprintf(`{"type":%q,"data":%s}`, eventType, data))
}

// with gives an object in which the member at a path has another value, or none for "".
func with(object, path, value string) string {
	name, rest, nested := strings.Cut(path, ".")
	if nested {
		value = with(gjson.Get(object, name).Raw, rest, value)
	}
	var members []string
	for key, old := range gjson.Parse(object).ForEach {
		if key.Str != name {
			members = append(members, key.Raw+":"+old.Raw)
		}
	}
	if value != "" {
		members = append(members, fmt.Sprintf("%q:%s", name, value))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestDataHasExactlyTheFieldsAndRangesOfItsType(t *testing.T) {
	type values struct{ good, bad string } // parted by spaces
	class := func(name, status string) string { return fmt.Sprintf(`{"name":%q,"status":%q}`, name, status) }
	text, count := values{`"x"`, `"" 1 null {}`}, values{`0 9007199254740993`, `-1 1.5 "1" null`}
	decision := func(status, code values) map[string]values {
		fields := map[string]values{
			"decision_id": text, "request_id": text, "model": text, "created": count, "status": status, "refusal_code": code,
			"route": {`"direct" "long" null`, `"short" ""`}, "usage_units": {"", `null {}`},
			"classes": {
				`[] [` + strings.Join([]string{class("text", "held"), class("document", "served"), class("image", "held"), class("audio", "held"), class("video", "held")}, ",") + `]`,
				`null [{}] [{"name":"text"}] [{"name":"text","status":"held","url":"u"}] [` + class("code", "held") + `] [` + class("text", "lost") + `] [` +
					class("video", "held") + "," + class("video", "served") + `]`,
			},
		}
		for name := range strings.FieldsSeq("input_tokens cached_input_tokens media_tokens cached_media_tokens long_input_tokens media_items thought_tokens") {
			fields["usage_units."+name] = count
		}
		return fields
	}
	types := []struct {
		name, data string
		fields     map[string]values
	}{
		{"decision.completed", completedData, decision(values{`200`, `201 400 "200"`}, values{`null`, `"busy" ""`})},
		{"decision.refused", refusedData, decision(values{`400 599`, `200 399 600`}, text)},
		{"stream.closed", closedData, map[string]values{"stream_id": text, "close_code": {`1000 4999`, `999 5000 null`}, "reason": {
			`"client_close" "shutdown" "max_lifetime" "idle" "maintenance" "lease_lost" "slow_reader" "overload" "auth" "policy" "protocol" "store_unavailable"`,
			`"other" null`,
		}}},
	}
	each(t, func(t *testing.T, _ *testserver.Server, c customer) {
		for _, kind := range types {
			want := func(status int, data string) {
				t.Helper()
				testwant.Equal(t, kind.name+" "+data, c.tryPublish(kind.name, data).Status, status)
			}
			for path, v := range kind.fields {
				for value := range strings.FieldsSeq(v.good) {
					want(http.StatusAccepted, with(kind.data, path, value))
				}
				for _, value := range append(strings.Fields(v.bad), "") {
					want(http.StatusBadRequest, with(kind.data, path, value))
				}
			}
			repeated := `{"stream_id":"a question","model":"a question",` + kind.data[1:]
			for _, data := range []string{with(kind.data, "question", `"q"`), with(kind.data, "usage_units.answer", "1"), repeated, "null", "[]"} {
				want(http.StatusBadRequest, data)
			}
		}
		c.tryPublish("decision.started", completedData).Refused(http.StatusBadRequest, wire.InvalidRequest, "does not declare")
	})
}

func TestTheBodyIsTheEnvelopeAndAtMost16384Bytes(t *testing.T) {
	each(t, func(t *testing.T, s *testserver.Server, c customer) {
		receiver, began := s.Receiver(), s.Now()
		c.create(receiver.URL("/"))
		event := c.closeStream()
		matches(t, event.ID, `^evt_[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
		body := string(receiver.Next().Body)
		created := gjson.Get(body, "created").Raw
		between(t, created, began, s.Now())
		testwant.Equal(t, "the body", body, `{"id":"`+event.ID+`","object":"webhook_event","type":"stream.closed","created":`+created+`,"data":`+closedData+`}`)

		padded := func(size int) string {
			return strings.Replace(closedData, "s1", "s1"+strings.Repeat("a", size-len(body)), 1)
		}
		c.tryPublish("stream.closed", padded(16_385)).Refused(http.StatusRequestEntityTooLarge, wire.PayloadTooLarge)
		c.operator.Publish("stream.closed", padded(16_384))
		testwant.Equal(t, "the largest body", len(receiver.Next().Body), 16_384)

		c.operator.Publish("stream.closed", closedData, `"at":"2026-01-01T00:00:00.9Z"`, `"profileId":"p"`)
		late := gjson.ParseBytes(receiver.Next().Body)
		hasFields(t, late, "created data id object type")
		testwant.Equal(t, "created", late.Get("created").Raw, "1767225600")
		c.operator.Call("POST /v1/events", `{"id":"evt_1","type":"stream.closed","data":`+closedData+`}`).Refused(http.StatusBadRequest, wire.InvalidRequest, "UUID")
	})
}

func TestAnEndpointGetsOnlyTheTypesThatItNames(t *testing.T) {
	each(t, func(t *testing.T, s *testserver.Server, c customer) {
		c.Call("POST "+root, fmt.Sprintf(`{"url":%q,"events":["decision.refused"]}`, s.Receiver().URL("/"))).Want(http.StatusCreated)
		testwant.Equal(t, "takers of a refusal", c.operator.Publish("decision.refused", refusedData).EndpointCount, 1)
		testwant.Equal(t, "takers of a close", c.closeStream().EndpointCount, 0)
	})
}

func TestRefusalsAndClosesAreCappedAtTenThousandUntilTheyExpire(t *testing.T) {
	each(t, func(t *testing.T, s *testserver.Server, c customer) {
		c.operator.Publish("decision.refused", refusedData)
		c.operator.Publish("decision.completed", completedData)
		s.Advance(day)
		c.operator.PublishMany(9998, "stream.closed", closedData)
		receiver := s.Receiver()
		c.create(receiver.URL("/"))
		batch := func() string {
			return parse(c.operator.Call("POST /v1/events/batch", fmt.Sprintf(
				`{"events":[{"type":"stream.closed","data":%s},{"type":"decision.refused","data":%s},{"type":"decision.completed","data":%s}]}`,
				closedData, refusedData, completedData)).Want(http.StatusAccepted)).Get("data.#.[dropped,endpointCount]").Raw
		}
		const oneFits = `[[null,1],["event_cap",0],[null,1]]`
		testwant.Equal(t, "the 10,000th and the next", batch(), oneFits)
		s.Restart()
		testwant.Equal(t, "at the cap", batch(), `[["event_cap",0],["event_cap",0],[null,1]]`)
		testwant.Equal(t, "another workspace's drop", newCustomer(t, s, "other").closeStream().Dropped, nil)
		awaitRows(t, s, "deliveries", 0)
		s.Advance(6 * day)
		testwant.Equal(t, "once the first has expired", batch(), oneFits)
		awaitRows(t, s, "deliveries", 0)
		testwant.Equal(t, "requests", receiver.Count(), 5)
	})
}
