package testserver

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hookline-dev/hookline/wire"
)

// Caller makes HTTP calls with some headers. Its methods that add a header give a copy.
type Caller struct {
	t      testing.TB
	client *http.Client
	url    *atomic.Pointer[string]
	header http.Header
}

// NewCaller calls the server at a URL with a key.
func NewCaller(t testing.TB, url, key string) Caller {
	c := Caller{t, &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 64}}, new(atomic.Pointer[string]), http.Header{}}
	c.MoveTo(url)
	t.Cleanup(c.client.CloseIdleConnections)
	return c.With("Authorization", "Bearer "+key)
}

// URL gives the server's address.
func (c Caller) URL() string { return *c.url.Load() }

// MoveTo gives the caller and all its copies another address.
func (c Caller) MoveTo(url string) { c.url.Store(&url) }

// With sets a header.
func (c Caller) With(name, value string) Caller {
	c.header = c.header.Clone()
	c.header.Set(name, value)
	return c
}

// Key starts afresh with another key and no other header.
func (c Caller) Key(key string) Caller {
	c.header = http.Header{}
	return c.With("Authorization", "Bearer "+key)
}

// In names a workspace.
func (c Caller) In(workspace string) Caller { return c.With(wire.HeaderWorkspace, workspace) }

// As names a member.
func (c Caller) As(userID string) Caller { return c.With(wire.HeaderUser, userID) }

// Answer is what a call got.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte

	t     testing.TB
	route string
}

// Try makes a call such as "GET /v1/webhooks", and gives the error if no answer comes. Any goroutine may use it.
func (c Caller) Try(route, body string) (Answer, error) {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequest(method, c.URL()+path, strings.NewReader(body))
	if err != nil {
		return Answer{}, err
	}
	request.Header = c.header.Clone()
	response, err := c.client.Do(request)
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return Answer{response.StatusCode, response.Header, text, c.t, route}, err
}

// Call is Try for the test's own goroutine.
func (c Caller) Call(route, body string) Answer {
	c.t.Helper()
	answer, err := c.Try(route, body)
	if err != nil {
		c.t.Fatalf("%s: %v", route, err)
	}
	return answer
}

// Want fails the test unless the answer has this status.
func (a Answer) Want(status int) Answer {
	a.t.Helper()
	if a.Status != status {
		a.t.Fatalf("%s: got %d %.600s, want %d", a.route, a.Status, a.Body, status)
	}
	return a
}

// Refused fails the test unless the answer is this error, with each of the words in its message.
func (a Answer) Refused(status int, code wire.Code, words ...string) *wire.Error {
	a.t.Helper()
	refusal := decode[wire.ErrorAnswer](a.Want(status)).Error
	if refusal == nil || refusal.Code != code {
		a.t.Fatalf("%s: got %.600s, want the code %s", a.route, a.Body, code)
	}
	for _, word := range words {
		if !strings.Contains(refusal.Message, word) {
			a.t.Fatalf("%s: the message %q lacks %q", a.route, refusal.Message, word)
		}
	}
	return refusal
}

// Read decodes a 2xx answer.
func Read[T any](a Answer) T {
	a.t.Helper()
	if a.Status/100 != 2 {
		a.Want(http.StatusOK)
	}
	return decode[T](a)
}

func decode[T any](a Answer) (value T) {
	a.t.Helper()
	if err := json.Unmarshal(a.Body, &value); err != nil {
		a.t.Fatalf("%s: %v in %.600s", a.route, err, a.Body)
	}
	return value
}
