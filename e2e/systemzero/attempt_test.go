package systemzero

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"net"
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

func TestARetryKeepsItsBytesAndIsSignedAnewWithTheCurrentSecret(t *testing.T) {
	each(t, func(t *testing.T, s *testserver.Server, c customer) {
		receiver, began := s.Receiver(), s.Now()
		rotated := make(chan struct{})
		receiver.Answer(func(w http.ResponseWriter, r *http.Request) {
			select {
			case <-rotated:
			case <-r.Context().Done():
			}
			w.WriteHeader(http.StatusInternalServerError)
		})
		id, old := c.create(receiver.URL("/h?b=2&a=1"))
		c.closeStream()
		first := receiver.Next()
		between(t, signedAt(first, old), began, s.Now())
		testwant.Equal(t, "the request", first.Method+" "+first.Target, "POST /h?b=2&a=1")
		testwant.Equal(t, "the headers", fmt.Sprint(slices.Sorted(maps.Keys(first.Header))), "[Content-Length Content-Type User-Agent Webhook-Signature]")
		testwant.Equal(t, "their values", first.Header.Get("Content-Type")+" "+first.Header.Get("User-Agent"), "application/json SystemZero-Webhooks/1")

		current := parse(c.Call("POST "+root+"/"+id+"/rotate-secret", "")).Get("secret").Str
		s.Advance(time.Hour)
		close(rotated)
		second := receiver.Next()
		between(t, signedAt(second, current), began.Add(time.Hour), s.Now())
		testwant.Equal(t, "the second body", string(second.Body), string(first.Body))
	})
}

// rawReceiver reads one request over TLS, and lets answer write the bytes of the response.
func rawReceiver(t *testing.T, ca *testnet.CA, answer func(io.Writer)) string {
	config := &tls.Config{Certificates: []tls.Certificate{ca.Server("127.0.0.1").TLS}}
	return "https://" + testnet.NewServer(t, func(plain net.Conn) {
		_ = plain.SetDeadline(time.Now().Add(testnet.Patience))
		conn := tls.Server(plain, config)
		if request, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
			_, _ = io.Copy(io.Discard, request.Body)
			answer(conn)
			_, _ = io.Copy(io.Discard, conn)
		}
	}).Addr()
}

// response is a 200 whose head and whole have exactly these sizes.
func response(head, whole int) string {
	start := fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Length: %d\r\nPad: ", whole-head)
	return start + strings.Repeat("h", head-len(start)-4) + "\r\n\r\n" + strings.Repeat("b", whole-head)
}

func TestEachLimitOfAnAttemptHoldsOnBothSidesOfItsEdge(t *testing.T) {
	each(t, func(t *testing.T, s *testserver.Server, c customer) {
		says := func(text string) string {
			return rawReceiver(t, s.CA, func(w io.Writer) { fmt.Fprint(w, text) })
		}
		repeats := func(chunk string, pause time.Duration) string {
			return rawReceiver(t, s.CA, func(w io.Writer) {
				_, err := fmt.Fprint(w, "HTTP/1.1 200 OK\r\n\r\n")
				for tick := time.Tick(pause); err == nil; <-tick {
					_, err = fmt.Fprint(w, chunk)
				}
			})
		}
		speaks := func(version uint16) string {
			return s.Receiver(testnet.WithTLS(func(c *tls.Config) { c.MinVersion, c.MaxVersion = version, version })).URL("/")
		}
		shows := func(cert testnet.Cert) string { return s.Receiver(testnet.WithCert(cert)).URL("/") }
		untouched := s.Receiver()
		named := func(name string) string {
			s.DNS.Set(name, "127.0.0.1")
			return untouched.NamedURL(name, "/")
		}
		const hint = "HTTP/1.1 103 Early Hints\r\n\r\n"
		cases := []struct{ name, url, want string }{
			{"8-informational", says(strings.Repeat(hint, 8) + response(100, 100)), `"delivered",200`},
			{"9-informational", says(strings.Repeat(hint, 9) + response(100, 100)), `"network_error",null`},
			{"headers-at-8KiB", says(response(8192, 8192)), `"delivered",200`},
			{"headers-past-8KiB", says(response(8193, 8193)), `"network_error",`},
			{"response-at-32KiB", says(response(4000, 32768)), `"delivered",200`},
			{"response-past-32KiB", says(response(4000, 32769)), `"network_error",200`},
			{"endless-body", repeats(strings.Repeat("b", 4096), time.Millisecond), `"network_error",200`},
			{"dripping-body", repeats("b", 100*time.Millisecond), `"timeout",200`},
			{"no-answer", says(""), `"timeout",null`},
			{"no-handshake", "https://" + testnet.NewServer(t, func(c net.Conn) { _, _ = io.Copy(io.Discard, c) }).Addr(), `"timeout",null`},
			{"status-299", says("HTTP/1.1 299 Fine\r\nContent-Length: 0\r\n\r\n"), `"delivered",299`},
			{"redirect", says("HTTP/1.1 307 Moved\r\nContent-Length: 0\r\nLocation: " + untouched.URL("/") + "\r\n\r\n"), `"http_error",307`},
			{"TLS-1.2", speaks(tls.VersionTLS12), `"delivered",200`},
			{"TLS-1.1", speaks(tls.VersionTLS11), `"network_error",null`},
			{"expired-certificate", shows(s.CA.Expired("127.0.0.1")), `"network_error",null`},
			{"certificate-of-another-host", shows(s.CA.Server("other.test")), `"network_error",null`},
			{"certificate-of-another-CA", shows(testnet.NewCA(t).Server("127.0.0.1")), `"network_error",null`},
			{"silent-DNS", named("silent.test"), `"timeout",null`},
			{"failing-DNS", named("failing.test"), `"network_error",null`},
			{"name-turns-private", named("moved.test"), `"blocked",null`},
			{"name-turns-mixed", named("mixed.test"), `"blocked",null`},
		}
		customers, ids := make([]customer, len(cases)), make([]string, len(cases))
		for i, one := range cases {
			customers[i] = newCustomer(t, s, one.name)
			ids[i], _ = customers[i].create(one.url)
		}
		s.DNS.Silence("silent.test")
		s.DNS.Fail("failing.test")
		s.DNS.Set("moved.test", "127.0.0.2")
		s.DNS.Set("mixed.test", "127.0.0.1", "127.0.0.2")
		s.Advance(time.Minute) // past the life of a DNS answer
		for _, one := range customers {
			one.closeStream()
		}
		// Made here so that all the waits of five seconds overlap.
		refused(t, c.Call("POST "+root, creation(untouched.NamedURL("silent.test", "/"))), 400, "webhook_invalid")
		for i, one := range cases {
			log := customers[i].awaitLog(ids[i], 1)
			first := log[len(log)-1]
			if got := first.Get("[outcome,status_code]").Raw; !strings.HasPrefix(got, "["+one.want) {
				t.Errorf("%s: got %s, want %s", one.name, got, one.want)
			}
			if first.Get("outcome").Str == "timeout" && first.Get("latency_ms").Int() < 4900 {
				t.Errorf("%s: gave up early: %s", one.name, first.Raw)
			}
			customers[i].Call("DELETE "+root+"/"+ids[i], "").Want(http.StatusOK)
		}
		testwant.Equal(t, "connections after a redirect or a refused name", untouched.Connections(), 0)
		testwant.Equal(t, "the timeout", parse(s.Call("GET /v1/policies/system-zero", "")).Get("effective.timeout").Str, "5s")
	})
}

func TestAnEventGetsEightAttemptsOnTheScheduleAndEndsAsADeadLetter(t *testing.T) {
	each(t, func(t *testing.T, s *testserver.Server, c customer) {
		receiver, arrivals := s.Receiver(), make(chan time.Time, 100)
		receiver.Answer(func(w http.ResponseWriter, _ *http.Request) {
			arrivals <- s.Now()
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusServiceUnavailable)
		})
		id, _ := c.create(receiver.URL("/"))
		c.closeStream()
		var due time.Time
		for n, longest := 1, time.Second; n <= 8; n, longest = n+1, 2*longest {
			log := c.operator.Attempts(id, n)
			next, arrived := log[len(log)-n].NextAttemptAt, <-arrivals
			if arrived.Before(due) {
				t.Errorf("attempt %d came %v early", n, due.Sub(arrived))
			}
			if n == 8 {
				testwant.Equal(t, "a ninth is planned", next != nil, false)
				break
			}
			if due = next.Time; due.Sub(arrived) < longest/2-time.Millisecond || due.Sub(s.Now()) > longest {
				t.Errorf("the delay after attempt %d is %v", n, due.Sub(arrived))
			}
			if n == 4 {
				s.Restart()
			}
			s.Advance(max(0, due.Sub(s.Now())-20*time.Millisecond))
		}
		testwant.Equal(t, "deliveries left", stored(t, s, "SELECT count(*) FROM deliveries"), 0)
		for i, row := range c.log(id) {
			want := fmt.Sprintf(`[%d,"http_error",503]`, 8-i)
			if i == 0 {
				want = `[8,"dead_letter",503]`
			}
			testwant.Equal(t, "a row", row.Get("[attempt,outcome,status_code]").Raw, want)
		}
		testwant.Equal(t, "requests", receiver.Count(), 8)
	})
}

func TestFailuresNeitherPauseNorDisableAndKeysCannotResend(t *testing.T) {
	each(t, func(t *testing.T, s *testserver.Server, c customer) {
		receiver := s.Receiver()
		receiver.Status(http.StatusGone)
		id, _ := c.create(receiver.URL("/"))
		event := c.operator.PublishMany(40, "stream.closed", closedData)[0]
		var delays []time.Duration
		for _, a := range c.operator.Attempts(id, 40) {
			delays = append(delays, a.NextAttemptAt.Sub(a.At.Time)>>(a.Attempt-1))
		}
		testwant.Equal(t, "the delays are random", slices.Max(delays)-slices.Min(delays) > 100*time.Millisecond, true)
		s.Advance(6 * day)
		c.operator.Attempts(id, 80)
		testwant.Equal(t, "the endpoint", parse(c.operator.Call("GET /v1/webhooks/"+id, "")).Get("endpoint.[status,breaker]").Raw, `["active","closed"]`)
		for _, route := range []string{"/replay", "/test"} {
			c.Call("POST /v1/webhooks/"+id+route, `{"eventIds":["`+event.ID+`"]}`).Refused(http.StatusForbidden, wire.Forbidden)
		}
	})
}

func TestADeliveryThatOutlivesItsEventEndsWithNoRequestAndNoRow(t *testing.T) {
	each(t, func(t *testing.T, s *testserver.Server, c customer) {
		receiver := s.Receiver()
		id, _ := c.create(receiver.URL("/"))
		s.Workspace(c.id, `{"paused":true}`)
		c.closeStream()
		s.Advance(7 * day)
		s.Workspace(c.id, `{"paused":false}`)
		testwant.Equal(t, "what the operator sees", c.operator.Attempts(id, 1)[0].Outcome, "expired")
		testwant.Equal(t, "rows", len(c.log(id)), 0)
		testwant.Equal(t, "requests", receiver.Count(), 0)
	})
}

func TestTheLogKeepsTheNewestThousandAttemptsForSevenDays(t *testing.T) {
	each(t, func(t *testing.T, s *testserver.Server, c customer) {
		id, _ := c.create(s.Receiver().URL("/"))
		c.operator.PublishMany(1100, "stream.closed", closedData)
		awaitRows(t, s, "deliveries", 0)
		s.Advance(day)
		last := c.closeStream()
		awaitRows(t, s, "deliveries", 0)
		for query, want := range map[string]int64{"": 100, "?limit=100": 100, "?limit=20": 20, "?limit=1": 1} {
			log := parse(c.Call("GET "+root+"/"+id+"/deliveries"+query, ""))
			testwant.Equal(t, "rows for "+query, log.Get("data.#").Int(), want)
			testwant.Equal(t, "the first", log.Get("data.0.event_id").Str, last.ID)
		}
		s.Advance(time.Minute)
		awaitRows(t, s, "attempts", 1000)
		s.Advance(6 * day)
		testwant.Equal(t, "rows after seven days", len(c.log(id)), 1)
		s.Advance(day)
		testwant.Equal(t, "rows after eight", len(c.log(id)), 0)
		awaitRows(t, s, "attempts", 0)
	})
}

func TestNoSecretResponseOrFailureTextReachesTheFilesOrTheLog(t *testing.T) {
	each(t, func(t *testing.T, s *testserver.Server, c customer) {
		talker := s.Receiver()
		talker.Answer(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/words-in-a-header")
			w.WriteHeader(http.StatusFound)
			fmt.Fprint(w, "words-in-a-body")
		})
		banned := []string{"words-in-a-header", "words-in-a-body", c.key, testserver.AdminKey, testserver.SecretKey}
		fail := func(c customer) (texts []string) {
			for _, url := range []string{talker.URL("/private-path"), s.Receiver(testnet.WithCert(s.CA.Expired("127.0.0.1"))).URL("/private-path")} {
				made := c.operator.Endpoint(url)
				id := made.Endpoint.ID
				rotated := parse(c.operator.With("Idempotency-Key", id).Call("POST /v1/webhooks/"+id+"/rotate-secret", "").Want(http.StatusOK))
				for _, secret := range []string{made.Secret, rotated.Get("secret").Str} {
					secret = strings.TrimPrefix(secret, "whsec_")
					key, err := hex.DecodeString(secret)
					if err != nil {
						key, _ = base64.StdEncoding.DecodeString(secret)
					}
					banned = append(banned, secret, string(key), base64.StdEncoding.EncodeToString(key))
				}
				c.closeStream()
				texts = append(texts, c.errorOf(id))
			}
			return texts
		}
		wantNone := func(texts []string) {
			t.Helper()
			all := append(files(t, s), s.Log()...)
			for _, text := range texts {
				testwant.Equal(t, fmt.Sprintf("%q is kept", text), bytes.Contains(all, []byte(text)), false)
			}
		}
		testwant.Equal(t, "the failure texts", strings.Join(fail(c), ""), "")
		wantNone(append(banned, "certificate", "redirect"))
		testwant.Equal(t, "the log shows a URL", strings.Contains(s.Log(), "private-path"), false)

		// The standard policy keeps those texts, which shows that the search would find them.
		control := customer{t: t, operator: s.Workspace("control", `{}`)}
		matches(t, strings.Join(fail(control), " "), "redirect.*certificate")
		all := files(t, s)
		for _, text := range []string{"words-in-a-header", "words-in-a-body", "certificate", "redirect"} {
			testwant.Equal(t, text+" is found", bytes.Contains(all, []byte(text)), true)
		}
		wantNone(banned[2:])
	})
}

// errorOf waits for an endpoint's first attempt, and gives its failure text.
func (c customer) errorOf(id string) string {
	c.operator.Attempts(id, 1)
	return parse(c.operator.Call("GET /v1/webhooks/"+id+"/attempts", "")).Get("data.0.error").Str
}
