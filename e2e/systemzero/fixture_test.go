// Package systemzero tests the System Zero contract, expiry, the outbox and the examples through a whole server.
package systemzero

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hookline-dev/hookline/internal/testnet"
	"github.com/hookline-dev/hookline/internal/testserver"
	"github.com/hookline-dev/hookline/internal/testwant"
	"github.com/hookline-dev/hookline/wire"
)

const (
	root     = "/v1/system-zero/webhooks"
	allTypes = `["decision.completed","decision.refused","stream.closed"]`
	day      = 24 * time.Hour

	closedData    = `{"stream_id":"s1","close_code":1000,"reason":"idle"}`
	completedData = `{"decision_id":"d1","request_id":"r1","created":1,"model":"m-1","route":"direct","classes":[{"name":"text","status":"served"}],` +
		`"status":200,"refusal_code":null,"usage_units":{"input_tokens":7,"cached_input_tokens":0,"media_tokens":0,"cached_media_tokens":0,` +
		`"long_input_tokens":0,"media_items":0,"thought_tokens":0}}`
)

var refusedData = strings.Replace(completedData, `"status":200,"refusal_code":null`, `"status":429,"refusal_code":"busy"`, 1)

// customer is a workspace under the system-zero policy. It calls with its own API key.
type customer struct {
	testserver.Caller
	t        *testing.T
	id, key  string
	operator testserver.Caller
}

func newCustomer(t *testing.T, s *testserver.Server, id string) customer {
	t.Helper()
	c := customer{t: t, id: id, operator: s.Workspace(id, `{"policy":"system-zero"}`)}
	c.key = s.NewKey(id, `{}`).Secret
	c.Caller = s.Key(c.key)
	return c
}

func parse(a testserver.Answer) gjson.Result { return gjson.ParseBytes(a.Body) }

func creation(url string) string { return fmt.Sprintf(`{"url":%q,"events":%s}`, url, allTypes) }

func (c customer) create(url string) (id, secret string) {
	c.t.Helper()
	made := parse(c.Call("POST "+root, creation(url)).Want(http.StatusCreated))
	return made.Get("id").Str, made.Get("secret").Str
}

func (c customer) closeStream() wire.Receipt {
	c.t.Helper()
	return c.operator.Publish("stream.closed", closedData)
}

func (c customer) log(id string) []gjson.Result {
	c.t.Helper()
	return parse(c.Call("GET "+root+"/"+id+"/deliveries", "").Want(http.StatusOK)).Get("data").Array()
}

// awaitLog polls with the operator's key, which has no rate limit.
func (c customer) awaitLog(id string, n int) []gjson.Result {
	c.t.Helper()
	c.operator.Attempts(id, n)
	return c.log(id)
}

func matches(t *testing.T, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		t.Errorf("%q does not match %s", text, pattern)
	}
}

// hasFields wants exactly these names, given in alphabetical order.
func hasFields(t *testing.T, object gjson.Result, names string) {
	t.Helper()
	testwant.Equal(t, "the fields of "+object.Raw, strings.Join(slices.Sorted(maps.Keys(object.Map())), " "), names)
}

// between wants a time in Unix seconds.
func between(t *testing.T, seconds string, from, to time.Time) {
	t.Helper()
	if n, err := strconv.ParseInt(seconds, 10, 64); err != nil || n < from.Unix() || n > to.Unix() {
		t.Errorf("%s is not from %d to %d", seconds, from.Unix(), to.Unix())
	}
}

// signedAt verifies a request without package signature, and gives its timestamp, or "" if the secret did not sign it.
func signedAt(r testnet.Request, secret string) string {
	header := strings.Join(r.Header.Values("Webhook-Signature"), "\n")
	stamp, _, _ := strings.Cut(strings.TrimPrefix(header, "t="), ",")
	key, _ := hex.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%s", stamp, r.Body)
	if header != fmt.Sprintf("t=%s,v1=%x", stamp, mac.Sum(nil)) {
		return ""
	}
	return stamp
}

// each is testserver.Each beside the other tests, with one customer.
func each(t *testing.T, test func(*testing.T, *testserver.Server, customer)) {
	t.Parallel()
	testserver.Each(t, func(t *testing.T, s *testserver.Server) { test(t, s, newCustomer(t, s, "acme")) })
}
