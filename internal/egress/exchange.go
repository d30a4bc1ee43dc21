package egress

import (
	"errors"
	"io"
	"math"
	"net/http"

	"github.com/hookline-dev/hookline/internal/webhook"
)

const maxInformational = 8

// An answer is what is kept of a response. Its status is 0 if none arrived.
type answer struct {
	status int
	header http.Header
	body   []byte
}

func successful(status int) bool { return status >= 200 && status <= 299 }

// A fate is what becomes of a connection after an exchange.
type fate int

const (
	spent    fate = iota // close it
	reusable             // pool it
	stale                // close it; it had died in the pool, so the receiver has not judged this request
)

// exchange writes one request and reads its answer.
func (c *conn) exchange(req request, limits webhook.ResponseLimits) (answer, fate, error) {
	if req.rest == nil {
		// A write that fails is no verdict: the receiver may have answered and then closed.
		_, writeErr := c.stream.Write(req.start)
		a, fate, err := c.readAnswer(limits)
		if writeErr != nil && fate == reusable {
			fate = spent
		}
		return a, fate, err
	}

	// A large body can fill the socket, while the receiver has answered and reads no more.
	written := make(chan error, 1)
	go func() {
		_, err := c.stream.Write(req.start)
		if err == nil {
			_, err = c.stream.Write(req.rest)
		}
		written <- err
	}()
	a, fate, err := c.readAnswer(limits)
	// One that says yes before it has read the body may still want the rest.
	cut := len(written) == 0 && (err != nil || !successful(a.status))
	if cut {
		c.close()
	}
	if writeErr := <-written; (cut || writeErr != nil) && fate == reusable {
		fate = spent
	}
	return a, fate, err
}

func (c *conn) readAnswer(limits webhook.ResponseLimits) (answer, fate, error) {
	c.meter.reset()
	const protocol = "HTTP/"
	if start, err := c.reader.Peek(len(protocol)); string(start) != protocol {
		f := errNotHTTP
		if err != nil {
			f = explain(err, awaiting)
		}
		if c.reused && f.outcome != webhook.Timeout {
			return answer{}, stale, f
		}
		return answer{}, spent, f
	}
	response, err := c.readFinalHead(limits.MaxHeaderBytes) //nolint:bodyclose // Close would read an endless body.
	if err != nil {
		return answer{}, spent, err
	}
	a := answer{status: response.StatusCode, header: response.Header}
	if a.status == http.StatusRequestTimeout && response.Close && c.reused {
		return a, stale, nil // a farewell to the idle connection, which crossed our request
	}

	a.body, err = readBody(response, limits.MaxBytes-c.consumed(), limits.KeepBytes)
	switch {
	case err == nil && !response.Close && a.status != http.StatusSwitchingProtocols:
		return a, reusable, nil
	case err == nil || !limits.FailPastMaxBytes:
		return a, spent, nil
	case errors.Is(err, errPastLimit):
		return a, spent, fail(webhook.NetworkError, "the answer was larger than %d bytes; send a short one", limits.MaxBytes)
	default:
		return a, spent, explain(err, readingBody)
	}
}

// consumed is how much of the answer the parser has taken.
func (c *conn) consumed() int { return c.meter.read - c.reader.Buffered() }

// readFinalHead reads past informational answers. The limit holds for each head, from its status line to
// its empty line.
func (c *conn) readFinalHead(maxBytes int) (*http.Response, error) {
	for range maxInformational + 1 {
		c.meter.limit = c.consumed() + maxBytes
		response, err := http.ReadResponse(c.reader, nil)
		switch {
		case err != nil && errors.Is(c.meter.err, errPastLimit), c.consumed() > c.meter.limit:
			return nil, fail(webhook.NetworkError, "the answer's headers were larger than %d bytes; send fewer", maxBytes)
		case err != nil && c.meter.err != nil:
			return nil, explain(c.meter.err, awaiting)
		case err != nil, response.StatusCode < 100:
			return nil, errNotHTTP
		case response.StatusCode >= 200, response.StatusCode == http.StatusSwitchingProtocols:
			c.meter.limit = math.MaxInt
			return response, nil
		}
	}
	return nil, fail(webhook.NetworkError, "the server sent more than %d informational (1xx) answers", maxInformational)
}

// readBody returns the first keep bytes, and errPastLimit if the body is longer than room.
func readBody(response *http.Response, room, keep int) ([]byte, error) {
	if room < 0 {
		return nil, errPastLimit
	}
	if response.Body == http.NoBody {
		return nil, nil
	}
	body := io.LimitedReader{R: response.Body, N: int64(room) + 1}
	var kept []byte
	var err error
	if keep > 0 {
		kept, err = readStart(&body, min(keep, room), response.ContentLength)
	}
	if response.ContentLength > int64(room) {
		return kept, errPastLimit
	}
	if err == nil {
		_, err = io.Copy(io.Discard, &body)
	}
	if body.N == 0 {
		return kept, errPastLimit
	}
	return kept, err
}

// readStart reads up to n bytes, into a slice of the right size where the length is known.
func readStart(body io.Reader, n int, length int64) ([]byte, error) {
	if length < 0 {
		return io.ReadAll(io.LimitReader(body, int64(n)))
	}
	start := make([]byte, min(int64(n), length))
	n, err := io.ReadFull(body, start)
	return start[:n], err
}
