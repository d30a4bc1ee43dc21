package options

import (
	"net/http"
	"strings"
	"testing"

	"github.com/hookline-dev/hookline/internal/testserver"
	"github.com/hookline-dev/hookline/internal/testwant"
	"github.com/hookline-dev/hookline/wire"
)

// wantRefusal reports an answer that is not a 400 with all these words, or that repeats a credential.
func wantRefusal(t *testing.T, sent string, answer testserver.Answer, words string) {
	t.Helper()
	for word := range strings.SplitSeq(words, "|") {
		if body := string(answer.Body); answer.Status != http.StatusBadRequest || !strings.Contains(body, word) || strings.Contains(body, "hush") {
			t.Errorf("%.120s: got %d %.300s, want 400 with %q", sent, answer.Status, body, word)
			return
		}
	}
}

func many(n int) map[string]string {
	entries := map[string]string{}
	for _, name := range numbered("X-", n) {
		entries[name] = "v"
	}
	return entries
}

func TestEachBadOptionIsA400ThatNamesTheCauseAndChangesNothing(t *testing.T) {
	each(t, func(t *testing.T, s *testserver.Server) {
		h := newHook(t, s, `{"blockedHosts":["blocked.example.test"]}`)
		url, cert, other := h.receiver.URL("/h"), s.CA.Client("one"), s.CA.Client("other")
		login := func(fields string) string { return `"auth":{` + fields + `}` }
		oauth2 := `"type":"oauth2",` + member("tokenUrl", url)
		client := `,"clientId":"a","clientSecret":"hush"`
		cases := map[string]string{
			`"enabled":"no"`: "enabled", `"enabled":null`: "enabled", `"ordered":1`: "ordered", `"ordered":null`: "ordered",

			`"metadata":{"plan":3}`: "metadata", `"metadata":["a"]`: "metadata", `"metadata":{"":"a"}`: "metadata|names",
			member("metadata", many(51)):                           "metadata|50",
			`"metadata":{"a":"` + strings.Repeat("x", 1025) + `"}`: "metadata.a|1024",
			`"externalId":""`:                                      "externalId|empty", `"externalId":7`: "externalId", `"externalId":"a\u0000"`: "externalId|control",
			member("externalId", strings.Repeat("x", 257)): "externalId|256",

			`"filter":" "`: "filter|empty", `"filter":"data.total >"`: "filter|column", `"filter":"total > 1"`: "filter|undeclared|data",
			`"filter":"data.a = 1"`: "filter|==", `"filter":"type"`: "filter|bool", `"filter":"type.matches('(')"`: "filter", `"filter":true`: "filter",
			`"filter":"data.all(a, a.all(b, b.all(c, c)))"`:          "filter|nesting",
			member("filter", "true"+strings.Repeat(" && true", 200)): "filter|1024",

			`"rateLimit":0`: "rateLimit|null", `"rateLimit":-1`: "rateLimit", `"rateLimit":1e7`: "rateLimit", `"rateLimit":"10/s"`: "rateLimit|number",
			`"maxInFlight":0`: "maxInFlight|null", `"maxInFlight":1025`: "maxInFlight|1024", `"maxInFlight":1.5`: "maxInFlight",

			`"headers":{"X-A":"hush\r\nX-B: 1"}`: "X-A|line break", `"headers":{"X-A":"hush\n"}`: "X-A|line break", `"headers":{"X A":"hush"}`: "not a header name",
			`"headers":{"":"hush"}`: "not a header name", `"headers":{"X-A":"hush","x-a":"hush"}`: "x-a|already", `"headers":{"X-A":1}`: "headers",
			`"headers":["X-A"]`:         "headers",
			member("headers", many(33)): "headers|32",
			`"headers":{"X-A":"` + strings.Repeat("hush", 2049) + `"}`: "X-A|8192",

			login(`"type":"basic",` + member("tokenUrl", url) + client):                          "auth.type|oauth2",
			login(`"type":"oauth2"` + client):                                                    "auth.tokenUrl",
			login(oauth2 + `,"clientSecret":"hush"`):                                             "auth.clientId",
			login(oauth2 + `,"clientId":"a"`):                                                    "auth.clientSecret",
			login(oauth2 + client + `,"scopes":["a b"]`):                                         "auth.scopes",
			login(oauth2 + client + `,"audience":"a"`):                                           "audience",
			login(oauth2+client) + `,"headers":{"authorization":"hush"}`:                         "authorization|already",
			login(`"type":"oauth2","tokenUrl":"https://blocked.example.test/"` + client):         "auth.tokenUrl|block",
			login(`"type":"oauth2",` + member("tokenUrl", "http://"+h.receiver.Addr()) + client): "auth.tokenUrl|https",

			member("tls", wire.TLS{ClientCert: cert.CertPEM}):                          "tls|clientKey",
			member("tls", wire.TLS{ClientKey: cert.KeyPEM}):                            "tls|clientCert",
			member("tls", wire.TLS{ClientCert: cert.CertPEM, ClientKey: other.KeyPEM}): "tls|does not match",
			member("tls", wire.TLS{ClientCert: cert.CertPEM, ClientKey: "hush"}):       "tls|PEM",
			member("tls", wire.TLS{CA: "ca.pem"}):                                      "tls|ca holds no certificate",
			member("tls", wire.TLS{CA: strings.Repeat(s.CA.PEM, 200)}):                 "tls|64 KiB",
			`"tls":{"insecure":true}`:                                                  "insecure",

			`"headers":{"X-A":null}`: "headers|null", `"metadata":{"plan":null}`: "metadata|null",

			`"secret":"hush hush hush"`: "secret", `"secret":"whsec_YQ=="`: "secret", `"secret":""`: "secret",
		}
		for name := range strings.FieldsSeq(`Host content-length Content-Type User-Agent Webhook-Id webhook-timestamp WEBHOOK-SIGNATURE
			Connection Keep-Alive TE Trailer Transfer-Encoding Upgrade Proxy-Authorization Proxy-Authenticate Proxy-Connection`) {
			cases[member("headers", map[string]string{name: "hush"})] = name + "|remove it"
		}
		before := string(h.Call("GET /v1/webhooks", "").Body)
		for fields, words := range cases {
			wantRefusal(t, fields, h.Call("POST /v1/webhooks", "{"+member("url", url)+","+fields+"}"), words)
			wantRefusal(t, fields, h.do("PATCH", "{"+fields+"}"), words)
		}
		wantRefusal(t, "a password", h.do("PATCH", `{"url":"https://me:hush@`+h.receiver.Addr()+`/"}`), "url|password")
		wantRefusal(t, "a rotation", h.do("POST /rotate-secret", `{"secret":"hush hush hush"}`), "secret|whsec_")
		testwant.Equal(t, "the endpoints", string(h.Call("GET /v1/webhooks", "").Body), before)
	})
}

func TestEachBadPolicyIsA400ThatNamesTheCause(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, "")
	for fields, words := range map[string]string{
		`"extends":"none"`: "extends|no policy", `"extends":"ours"`: "extends|circle", `"extends":1`: "extends", `"timeOut":"1s"`: "timeOut",
		`"signature":"rsa"`: "signature|ed25519|stripe", `"signature":{"header":"X-Signature"}`: "signature|algorithm", `"signature":null`: "signature",
		`"headers":{"Webhook-Timestamp":null}`:             "headers|{timestamp}",
		`"headers":{"webhook-id":null},"envelope":"none"`:  "headers|{id}",
		`"headers":{"X-Event":"{event}"}`:                  "{event}|{type}",
		`"headers":{"webhook-signature":"a"}`:              "webhook-signature",
		`"headers":{"X-A":"a\nb"}`:                         "line break",
		`"eventTypes":{"a b":{}}`:                          "eventTypes|a b",
		`"eventTypes":{"a":{"schema":{"type":"word"}}}`:    "eventTypes.a.schema",
		`"eventTypes":{"a":{"schema":false,"example":{}}}`: "eventTypes.a.example",
		`"envelope":"xml"`:                                 "envelope|none", `"userAgent":""`: "userAgent", `"api":"v2"`: "api|native",
		`"timeout":15`: "timeout", `"timeout":"-1s"`: "timeout", `"timeout":"1h"`: "timeout|2m", `"retryDelays":["-5s"]`: "retryDelays",
		`"retention":"1h"`: "retention|retryDelays", `"jitter":[2,1]`: "jitter", `"breaker":{"failures":0}`: "breaker.failures",
		`"maxEndpoints":0`: "maxEndpoints", `"response":{"keepBytes":-1}`: "response.keepBytes", `"mailOn":["always"]`: "mailOn",
		`"blockedHosts":["*.example.test"]`: "blockedHosts", `"eventCap":{"types":["a"]}`: "eventCap.events", `"portal":{"color":"red"}`: "portal.color",
	} {
		wantRefusal(t, fields, s.Call("PUT /v1/policies/ours", "{"+fields+"}"), words)
	}
}
