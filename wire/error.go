package wire

import "net/http"

// Code names a kind of error.
type Code string

// The error codes of the native API.
const (
	InvalidRequest       Code = "invalid_request"
	InvalidAPIKey        Code = "invalid_api_key"
	Forbidden            Code = "forbidden"
	AccountSuspended     Code = "account_suspended"
	NotFound             Code = "not_found"
	MethodNotAllowed     Code = "method_not_allowed"
	Conflict             Code = "conflict"
	EndpointLimit        Code = "endpoint_limit"
	PayloadTooLarge      Code = "payload_too_large"
	IdempotencyKeyReused Code = "idempotency_key_reused"
	RateLimited          Code = "rate_limited"
	Unavailable          Code = "unavailable"
)

// Status is the HTTP status that goes with the code.
func (c Code) Status() int {
	switch c {
	case InvalidRequest:
		return http.StatusBadRequest
	case InvalidAPIKey:
		return http.StatusUnauthorized
	case Forbidden, AccountSuspended:
		return http.StatusForbidden
	case NotFound:
		return http.StatusNotFound
	case MethodNotAllowed:
		return http.StatusMethodNotAllowed
	case Conflict, EndpointLimit:
		return http.StatusConflict
	case PayloadTooLarge:
		return http.StatusRequestEntityTooLarge
	case IdempotencyKeyReused:
		return http.StatusUnprocessableEntity
	case RateLimited:
		return http.StatusTooManyRequests
	default:
		return http.StatusServiceUnavailable
	}
}

// ErrorAnswer is the body of every answer that is not a 2xx.
type ErrorAnswer struct {
	Error *Error `json:"error" nullable:"false"`
}

// Error says why a call was refused.
type Error struct {
	Code    Code         `json:"code"`
	Message string       `json:"message" doc:"Names the field and the fix."`
	Details ErrorDetails `json:"details"`
}

func (e *Error) Error() string { return e.Message }

// ErrorDetails is the part of an error that programs read.
type ErrorDetails struct {
	Field  string       `json:"field,omitzero" doc:"The field at fault."`
	Cause  string       `json:"cause,omitzero"`
	Limit  int          `json:"limit,omitzero" doc:"The limit that was passed."`
	Events []EventError `json:"events,omitzero" doc:"Each bad event of a batch."`
}

// EventError says what is wrong with one event of a batch.
type EventError struct {
	Index   int    `json:"index"`
	Code    Code   `json:"code"`
	Message string `json:"message"`
}
