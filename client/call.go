package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"net/http"
	"time"

	"github.com/hookline-dev/hookline/wire"
)

// maxRetryAfter is the longest wait that a call accepts from the server. Past it the caller gets the error.
const maxRetryAfter = time.Minute

type request struct {
	method         string
	path           string
	body           []byte
	idempotencyKey string
}

func get[T any](ctx context.Context, c *Client, r route) (T, error) {
	return call[T](ctx, c, http.MethodGet, r, nil)
}

func remove(ctx context.Context, c *Client, r route) error {
	_, err := call[wire.Deleted](ctx, c, http.MethodDelete, r, nil)
	return err
}

// call sends body as JSON, unless it is nil, and decodes the answer.
func call[T any](ctx context.Context, c *Client, method string, r route, body any) (answer T, err error) {
	if r.err != nil {
		return answer, r.err
	}
	req := request{method: method, path: r.path}
	if body != nil {
		if req.body, err = json.Marshal(body); err != nil {
			return answer, fmt.Errorf("%s %s: %w", method, r.path, err)
		}
	}
	if method == http.MethodPost || method == http.MethodPatch {
		if req.idempotencyKey = idempotencyKeyOf(ctx); req.idempotencyKey == "" {
			req.idempotencyKey = rand.Text()
		}
	}
	err = c.send(ctx, req, &answer)
	return answer, err
}

// send tries a request until it has a lasting answer, or no retries are left.
func (c *Client) send(ctx context.Context, req request, answer any) error {
	unanswered := false
	for try := 0; ; try++ {
		err := c.try(ctx, req, answer)
		if err == nil {
			return nil
		}
		refusal, _ := errors.AsType[*Error](err)
		unanswered = unanswered || refusal == nil || refusal.Code == ""
		// After a lost answer, the first try may still hold the key.
		stillRunning := unanswered && req.idempotencyKey != "" && HasCode(err, wire.Conflict)
		delay := RetryDelay(try, err)
		if try >= c.retries || !Temporary(err) && !stillRunning || delay > maxRetryAfter || ctx.Err() != nil {
			return err
		}
		if !sleep(ctx, delay) {
			return fmt.Errorf("%w, after: %w", ctx.Err(), err)
		}
	}
}

func (c *Client) try(ctx context.Context, req request, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, req.method, c.server+req.path, bytes.NewReader(req.body))
	if err != nil {
		return err
	}
	r.Header.Set("Authorization", "Bearer "+c.key)
	r.Header.Set("User-Agent", "hookline-go")
	if req.body != nil {
		r.Header.Set("Content-Type", "application/json")
	}
	if req.idempotencyKey != "" {
		r.Header.Set(wire.HeaderIdempotencyKey, req.idempotencyKey)
	}
	if c.workspace != "" {
		r.Header.Set(wire.HeaderWorkspace, c.workspace)
	}
	if c.user != nil {
		r.Header.Set(wire.HeaderUser, *c.user)
	}
	response, err := c.http.Do(r)
	if err != nil {
		return &ConnectionError{err}
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusalOf(response)
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return &ConnectionError{err}
	}
	if err := json.Unmarshal(body, answer); err != nil {
		return fmt.Errorf("the answer of %s is not Hookline's, so check the server's URL: %w", c.server, err)
	}
	return nil
}

// RetryDelay is the pause after a failure that followed so many others: it doubles from about 200 ms to 10 s,
// and is never shorter than the server's Retry-After.
func RetryDelay(earlierFailures int, err error) time.Duration {
	delay := min(250*time.Millisecond<<min(earlierFailures, 6), 10*time.Second)
	delay -= mathrand.N(delay / 2) //nolint:gosec // jitter
	if refusal, ok := errors.AsType[*Error](err); ok {
		return max(delay, refusal.RetryAfter)
	}
	return delay
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
