package egress

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"

	"github.com/hookline-dev/hookline/internal/webhook"
)

// A failure is an error in words that an endpoint's owner may read. The errors of net and crypto/tls quote
// addresses, ours among them, so their text is never passed on.
type failure struct {
	outcome webhook.Outcome
	text    string
	local   bool
}

func (f *failure) Error() string { return f.text }

func fail(outcome webhook.Outcome, format string, args ...any) *failure {
	return &failure{outcome: outcome, text: fmt.Sprintf(format, args...)}
}

func failLocally(text string) *failure {
	return &failure{outcome: webhook.NetworkError, text: text, local: true}
}

var (
	errShutdown  = failLocally("the sender was shutting down")
	errExhausted = failLocally("the sender had no connection to spare")
	errNotHTTP   = fail(webhook.NetworkError, "the answer was not valid HTTP/1.1; check the URL's scheme and port")
)

// A step completes "timed out while …".
type step string

const (
	connecting  step = "connecting"
	handshaking step = "setting up TLS"
	awaiting    step = "waiting for the answer"
	readingBody step = "reading the answer's body"
)

func timedOut(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}

func isAny(err error, targets ...error) bool {
	for _, target := range targets {
		if errors.Is(err, target) {
			return true
		}
	}
	return false
}

// explain classifies an error once.
func explain(err error, during step) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if text := explainTLS(err); text != "" {
		return fail(webhook.NetworkError, "%s", text)
	}
	switch {
	case timedOut(err):
		return fail(webhook.Timeout, "timed out while %s", during)
	case isAny(err, syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM):
		return errExhausted
	case errors.Is(err, syscall.ECONNREFUSED):
		return fail(webhook.NetworkError, "the connection was refused; check that the server is running on that port")
	case unreachable(err):
		return fail(webhook.NetworkError, "the host could not be reached; check its DNS records and firewall")
	case isAny(err, io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE):
		return fail(webhook.NetworkError, "the server closed the connection while we were %s", during)
	default:
		return fail(webhook.NetworkError, "the connection failed while %s", during)
	}
}

func unreachable(err error) bool {
	return isAny(err, syscall.ENETUNREACH, syscall.EHOSTUNREACH, syscall.EADDRNOTAVAIL, syscall.EAFNOSUPPORT)
}

func explainTLS(err error) string {
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "the server's certificate has expired or is not valid yet; renew it"
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "the server's certificate is for another host; get one that names the URL's host"
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return "the server's certificate is not from a trusted authority; serve the full chain of a public one"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "the server's certificate is not valid; replace it"
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return "the server does not speak TLS; check the URL's scheme and port"
	}
	// crypto/tls has no types for a peer's alerts or for a version that is too old.
	if strings.Contains(err.Error(), "protocol version") {
		return "the server's TLS is too old; enable TLS 1.2 or newer"
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		alert := strings.TrimPrefix(op.Err.Error(), "tls: ")
		if strings.Contains(alert, "certificate") {
			return "the server wants a client certificate that it trusts (" + alert + ")"
		}
		return "the server refused the TLS connection (" + alert + ")"
	}
	return ""
}
