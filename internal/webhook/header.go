package webhook

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// reservedHeaders are set by every attempt, frame the request, or belong to one hop (RFC 9110, 7.6.1).
var reservedHeaders = []string{
	"host", "content-type", "content-length", "content-encoding", "user-agent", "expect", "accept-encoding",
	"connection", "keep-alive", "proxy-connection", "proxy-authenticate", "proxy-authorization",
	"te", "trailer", "transfer-encoding", "upgrade",
}

const (
	maxHeaders     = 32
	maxHeaderValue = 8192
)

// checkHeaders never repeats a value, which may be a credential.
func checkHeaders(field string, headers map[string]string, taken []string) error {
	if len(headers) > maxHeaders {
		return Invalid(field, "holds more than %d headers: remove some", maxHeaders)
	}
	taken = slices.Concat(taken, reservedHeaders)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		switch value := headers[name]; {
		case !httpguts.ValidHeaderFieldName(name) || len(name) > maxName:
			return Invalid(field, "names %.130q, which is not a header name: use letters, digits and -", name)
		case slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(name, other) }):
			return Invalid(field, "names %q, which is already set or belongs to the connection: remove it", name)
		case !httpguts.ValidHeaderFieldValue(value) || len(value) > maxHeaderValue:
			return Invalid(field, "gives %q a value with a line break, a control character or more than %d bytes: fix it", name, maxHeaderValue)
		}
		taken = append(taken, name)
	}
	return nil
}

// ownHeaders names the headers that the policy adds to each attempt.
func (p *Policy) ownHeaders() []string {
	return append(slices.Collect(maps.Keys(p.Headers)), p.Scheme.Header)
}

// HeaderTemplate is the head of an endpoint's attempts, less the signature.
type HeaderTemplate struct{ fixed, varying []Header }

// NewHeaderTemplate joins the policy's headers and the endpoint's own. After a change of policy the policy's win.
func NewHeaderTemplate(p *Policy, own map[string]string) HeaderTemplate {
	t := HeaderTemplate{fixed: []Header{{"Content-Type", "application/json"}, {"User-Agent", p.UserAgent}}}
	for _, name := range slices.Sorted(maps.Keys(p.Headers)) {
		t.varying = append(t.varying, Header{name, p.Headers[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if checkHeaders("", map[string]string{name: ""}, p.ownHeaders()) == nil {
			t.fixed = append(t.fixed, Header{name, own[name]})
		}
	}
	return t
}

// Append appends the headers of one attempt.
func (t HeaderTemplate) Append(headers []Header, e *Event, timestamp int64, attempt int) []Header {
	headers = append(headers, t.fixed...)
	for _, h := range t.varying {
		if h.Value == "{id}" {
			h.Value = e.ID
		} else if strings.Contains(h.Value, "{") {
			h.Value = strings.ReplaceAll(h.Value, "{timestamp}", strconv.FormatInt(timestamp, 10))
			h.Value = strings.ReplaceAll(h.Value, "{attempt}", strconv.Itoa(attempt))
			h.Value = strings.ReplaceAll(h.Value, "{type}", e.Type)
			h.Value = strings.ReplaceAll(h.Value, "{id}", e.ID)
		}
		headers = append(headers, h)
	}
	return headers
}
