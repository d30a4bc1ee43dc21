package egress

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hookline-dev/hookline/internal/testnet"
	"github.com/hookline-dev/hookline/internal/webhook"
)

// sized returns a 200 whose head and body have exactly these lengths.
func sized(head, body int, chunked bool) string {
	framing, content := fmt.Sprintf("Content-Length: %d", body), strings.Repeat("b", body)
	if chunked {
		framing, content = "Transfer-Encoding: chunked", fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", body, content)
	}
	start := "HTTP/1.1 200 OK\r\n" + framing + "\r\nPad: "
	return start + strings.Repeat("p", head-len(start)-4) + "\r\n\r\n" + content
}

func TestAnswersAreJudgedOnBothSidesOfEachLimit(t *testing.T) {
	const hint, kib = "HTTP/1.1 103 Early Hints\r\n\r\n", 1024
	status := func(line string) string { return "HTTP/1.1 " + line + "\r\nContent-Length: 0\r\n\r\n" }
	f := setUp(t)
	for _, c := range []struct {
		name, answer string
		limits       webhook.ResponseLimits
		outcome      webhook.Outcome
		status       int
		words        string
		reused       bool
	}{
		{"202", status("202 Accepted"), strict, webhook.Delivered, 202, "", true},
		{"204", "HTTP/1.1 204 No Content\r\n\r\n", strict, webhook.Delivered, 204, "", true},
		{"empty JSON", status("200 OK\r\nContent-Type: application/json"), strict, webhook.Delivered, 200, "", true},
		{"500", status("500 Oops"), strict, webhook.HTTPError, 500, "500 Internal Server Error", true},
		{"close", status("200 OK\r\nConnection: close"), strict, webhook.Delivered, 200, "", false},
		{"HTTP/1.0", "HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n", strict, webhook.Delivered, 200, "", false},
		{"101", "HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n", strict, webhook.HTTPError, 101, "101", false},
		{"8 informational", strings.Repeat(hint, 8) + ok, strict, webhook.Delivered, 200, "", true},
		{"9 informational", strings.Repeat(hint, 9) + ok, strict, webhook.NetworkError, 0, "informational", false},
		{"head at the limit", sized(8*kib, 10, false), strict, webhook.Delivered, 200, "", true},
		{"head at the limit after a hint", hint + sized(8*kib, 10, false), strict, webhook.Delivered, 200, "", true},
		{"head past the limit", sized(8*kib+1, 0, false), strict, webhook.NetworkError, 0, "headers were larger", false},
		{"head past a tiny limit", sized(101, 0, false), webhook.ResponseLimits{MaxHeaderBytes: 100, KeepBytes: 1}, webhook.NetworkError, 0, "headers", false},
		{"whole at the limit", sized(kib, 31*kib, false), strict, webhook.Delivered, 200, "", true},
		{"whole past the limit", sized(kib, 31*kib+1, false), strict, webhook.NetworkError, 200, "larger than 32768", false},
		{"chunked at the limit", sized(kib, 31*kib, true), strict, webhook.Delivered, 200, "", true},
		{"chunked past the limit", sized(kib, 31*kib+1, true), strict, webhook.NetworkError, 200, "larger than 32768", false},
		{"past a lenient limit", sized(kib, 31*kib+1, true), lenient, webhook.Delivered, 200, "", false},
		{"head alone past a lenient limit", sized(40*kib, 1, false), lenient, webhook.Delivered, 200, "", false},
		{"not HTTP", "SSH-2.0-OpenSSH\r\n", strict, webhook.NetworkError, 0, "not valid HTTP", false},
		{"status 000", status("000 None"), strict, webhook.NetworkError, 0, "not valid HTTP", false},
		{"two lengths", status("200 OK\r\nContent-Length: 1"), strict, webhook.NetworkError, 0, "not valid HTTP", false},
		{"301", status("301 Moved\r\nLocation: https://me:pw@next.test/h?key=1"), lenient, webhook.HTTPError, 301, "to https://next.test/h;", true},
		{"307", status("307 Moved\r\nLocation: /next"), lenient, webhook.HTTPError, 307, "to /next;", true},
		{"302 inwards", status("302 Found\r\nLocation: http://" + private), lenient, webhook.HTTPError, 302, "not public", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			url, server := f.raw(func(p peer) { p.answerAll(c.answer) })
			target := f.Target(Destination{URL: url, Limits: c.limits})
			for range 2 {
				wantResult(t, f.send(target), c.outcome, c.status, c.words)
			}
			if reused := server.Connections() == 1; reused != c.reused {
				t.Errorf("%d connections for two sends", server.Connections())
			}
		})
	}
}

func TestABodyThatNeverCompletesFailsOnlyUnderStrictLimits(t *testing.T) {
	const open = "HTTP/1.1 200 OK\r\n\r\n"
	pour := func(text string, pause time.Duration) func(peer) {
		return func(p peer) {
			for p.say(open); p.say(text); {
				<-time.After(pause)
			}
		}
	}
	for name, c := range map[string]struct {
		answer  func(peer)
		timeout time.Duration
		outcome webhook.Outcome
		words   string
	}{
		"endless":   {pour(strings.Repeat("x", 4096), 0), 0, webhook.NetworkError, "larger"},
		"dripping":  {pour("x", brief/20), 3 * brief, webhook.Timeout, "reading the answer's body"},
		"cut short": {func(p peer) { p.say("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc") }, 0, webhook.NetworkError, "closed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := setUp(t)
			url, _ := f.raw(func(p peer) {
				p.request()
				c.answer(p)
			})
			wantResult(t, f.send(f.Target(Destination{URL: url, Timeout: c.timeout, Limits: strict})), c.outcome, 200, c.words)
			wantResult(t, f.send(f.Target(Destination{URL: url, Timeout: c.timeout, Limits: lenient})), webhook.Delivered, 200, "")
		})
	}
}

func TestAHeadThatStopsHalfwayIsATimeout(t *testing.T) {
	t.Parallel()
	f := setUp(t)
	url, _ := f.raw(func(p peer) { p.answerAll("HTTP/1.1 200 OK\r\nContent-Le") })
	wantResult(t, f.send(f.Target(Destination{URL: url, Timeout: brief, Limits: lenient})), webhook.Timeout, 0, "timed out")
}

func TestOnlyKeepBytesOfAnAnswerAreKept(t *testing.T) {
	f := setUp(t)
	receiver := testnet.NewReceiver(t, f.ca)
	for _, length := range []int{2, 100, 10_000} { // the last is chunked
		body := strings.Repeat("\xff\x00", length/2)
		receiver.Answer(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "120")
			w.WriteHeader(http.StatusTooManyRequests)
			_, _ = io.WriteString(w, body)
		})
		for _, keep := range []int{0, 4} {
			got := f.send(f.Target(Destination{URL: receiver.URL("/"), Limits: webhook.ResponseLimits{KeepBytes: keep}}))
			if string(got.Response) != body[:min(keep, length)] || (got.Error == "") != (keep == 0) || got.RetryAfter != "120" {
				t.Errorf("%d of %d bytes: got %+v", keep, length, got)
			}
		}
	}
	wantCount(t, "connections", receiver.Connections(), 1)
}
