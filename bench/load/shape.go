// Package load publishes numbered events to a webhook sender and counts what reaches its own HTTPS receiver on loopback.
package load

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fasthttp"
)

// Shape describes a set of workspaces and the traffic for them.
type Shape struct {
	Prefix     string // starts the workspaces' ids
	Workspaces int
	Fanout     int           // endpoints in each workspace
	Hung       int           // the receivers of this many workspaces never answer
	Delay      time.Duration // how long the others take
	Named      bool          // endpoints are spread over [Hosts] names, not on one IP address
	Paused     bool          // the workspaces start paused
	Filter     string        // every endpoint's filter
	Keys       int           // endpoints are ordered, with this many ordering keys in each workspace
	SystemZero bool          // the workspaces have that policy, and events of one of its types

	Events         int // a multiple of Batch
	Bytes          int // of an event's data
	Conns          int // publishing connections
	Batch          int // events in a call
	Rate           int // events a second; 0 is as fast as the sender answers
	RandomID       bool
	IdempotencyKey bool
}

// Workspace returns the id of the i-th workspace.
func (s Shape) Workspace(i int) string { return s.Prefix + strconv.Itoa(i) }

// An event's data carries its number: the marker, then numberLength digits.
const (
	marker       = "probe-"
	numberLength = 9
)

const decision = `,"decision_id":"dec_%016x","created":1767225600,"model":"zero-1","route":"direct",` +
	`"classes":[{"name":"text","status":"served"}],"status":200,"refusal_code":null,"usage_units":{"input_tokens":%d,` +
	`"cached_input_tokens":0,"media_tokens":0,"cached_media_tokens":0,"long_input_tokens":0,"media_items":0,"thought_tokens":0}`

// filler returns the rest of an event's data, with the mix of keys, numbers and text that real payloads have.
func (s Shape) filler() string {
	if s.SystemZero {
		return fmt.Sprintf(decision, rand.Uint64(), rand.IntN(1e5))
	}
	var b strings.Builder
	for i := 0; b.Len() < s.Bytes-50; i++ {
		fmt.Fprintf(&b, `,"item_%d":{"ref":"%016x","qty":%d,"ok":true}`, i, rand.Uint64(), rand.IntN(1e5))
	}
	return b.String()
}

// appendBody appends the body of the call that publishes Batch events, numbered from first.
func (s Shape) appendBody(body []byte, first int, fillers []string) []byte {
	if s.Batch == 1 {
		return s.appendEvent(body, first, fillers)
	}
	body = append(body, `{"events":[`...)
	for number := first; number < first+s.Batch; number++ {
		body = append(s.appendEvent(body, number, fillers), ',')
	}
	return append(body[:len(body)-1], "]}"...)
}

func (s Shape) appendEvent(body []byte, number int, fillers []string) []byte {
	body = append(body, '{')
	if s.RandomID {
		body = fmt.Appendf(body, `"id":"%s",`, randomID())
	}
	if s.Keys > 0 {
		body = fmt.Appendf(body, `"orderingKey":"key-%d",`, rand.IntN(s.Keys))
	}
	if s.SystemZero {
		body = append(body, `"type":"decision.completed","data":{"request_id":"`...)
	} else {
		body = append(body, `"type":"order.paid","data":{"n":"`...)
	}
	return fmt.Appendf(body, marker+`%0*d"%s}}`, numberLength, number, fillers[number%len(fillers)])
}

// prepare makes req a publish call for a workspace.
func (s Shape) prepare(req *fasthttp.Request, api API, workspace int, body []byte) {
	req.Reset()
	if s.Batch == 1 {
		req.SetRequestURI(api.URL + "/v1/events")
	} else {
		req.SetRequestURI(api.URL + "/v1/events/batch")
	}
	req.Header.SetMethod(fasthttp.MethodPost)
	req.Header.SetContentType("application/json")
	req.Header.Set("Authorization", "Bearer "+api.Key)
	req.Header.Set(workspaceHeader, s.Workspace(workspace))
	if s.IdempotencyKey {
		req.Header.Set("Idempotency-Key", randomID())
	}
	req.SetBodyRaw(body)
}

func randomID() string { return fmt.Sprintf("%016x%016x", rand.Uint64(), rand.Uint64()) }
