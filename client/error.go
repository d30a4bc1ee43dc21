package client

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/hookline-dev/hookline/wire"
)

// maxErrorBytes has room for a message about each event of a batch.
const maxErrorBytes = 4 << 20

// Error is a refusal.
type Error struct {
	// Code is empty when something else answered in Hookline's place, such as a proxy.
	Code    wire.Code
	Message string
	Details wire.ErrorDetails
	// Status is 0 when the client refused the call before sending it.
	Status     int
	RequestID  string
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

// ConnectionError says that no whole answer came. The call may have taken effect.
type ConnectionError struct{ Err error }

func (e *ConnectionError) Error() string { return e.Err.Error() }
func (e *ConnectionError) Unwrap() error { return e.Err }

// HasCode reports whether err is a refusal with that code.
func HasCode(err error, code wire.Code) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Code == code
}

// Temporary reports whether the same call may work later: no answer came, or a 408, 429 or 5xx.
func Temporary(err error) bool {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Status >= http.StatusInternalServerError ||
			refusal.Status == http.StatusTooManyRequests || refusal.Status == http.StatusRequestTimeout
	}
	return errors.As(err, new(*ConnectionError))
}

func refusalOf(response *http.Response) *Error {
	refusal := &Error{Status: response.StatusCode, RequestID: response.Header.Get(wire.HeaderRequestID)}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 32); err == nil {
		refusal.RetryAfter = time.Duration(seconds) * time.Second
	}
	var answer wire.ErrorAnswer
	err := json.NewDecoder(io.LimitReader(response.Body, maxErrorBytes)).Decode(&answer)
	switch location := response.Header.Get("Location"); {
	case err == nil && answer.Error != nil && answer.Error.Message != "":
		refusal.Code, refusal.Message, refusal.Details = answer.Error.Code, answer.Error.Message, answer.Error.Details
	case location != "":
		refusal.Message = "the server redirects to " + location + ": use that address"
	default:
		refusal.Message = "the answer " + response.Status + " is not Hookline's: check the server's URL and any proxy before it"
	}
	return refusal
}
