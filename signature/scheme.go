// Package signature signs webhooks and verifies them.
//
// A [Scheme] describes a signature as data, so one [Signer] and one [Verifier] serve Standard Webhooks,
// Stripe's and GitHub's forms, and any other HMAC that receivers already check.
package signature

import (
	"crypto/sha1" //nolint:gosec // HMAC-SHA1 is sound, and some receivers check nothing else.
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"hash"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Scheme says what is signed, with which key, and how the signature is written into a header.
type Scheme struct {
	// Algorithm is hmac-sha256, hmac-sha512, hmac-sha1 or ed25519.
	Algorithm string `json:"algorithm"`
	// Key says how a secret becomes key bytes: hex or base64 after its whsec_, or text for all of it.
	Key string `json:"key"`
	// Content is what is signed. It holds {body}, and may hold {id} and {timestamp}.
	Content string `json:"content"`
	// Encoding of the signature is hex or base64.
	Encoding string `json:"encoding"`
	// Header is the name of the header that carries the signature.
	Header string `json:"header"`
	// Prefix starts the header once, however many values follow. It may hold {timestamp}.
	Prefix string `json:"prefix,omitempty"`
	// Value is written for each secret. It holds {signature}, and may hold {timestamp}.
	Value string `json:"value"`
	// Separator joins the values while secrets overlap. Nil allows only one.
	Separator *string `json:"separator"`
}

const (
	algorithmEd25519 = "ed25519"

	formHex    = "hex"
	formBase64 = "base64"
	formText   = "text"
)

var hashes = map[string]func() hash.Hash{
	"hmac-sha1":   sha1.New,
	"hmac-sha256": sha256.New,
	"hmac-sha512": sha512.New,
}

// named builds its table on each call, so that no caller can change another's Separator.
func named() map[string]Scheme {
	return map[string]Scheme{
		"standard": {
			Algorithm: "hmac-sha256", Key: formBase64, Content: "{id}.{timestamp}.{body}", Encoding: formBase64,
			Header: "Webhook-Signature", Value: "v1,{signature}", Separator: new(" "),
		},
		"ed25519": {
			Algorithm: algorithmEd25519, Key: formBase64, Content: "{id}.{timestamp}.{body}", Encoding: formBase64,
			Header: "Webhook-Signature", Value: "v1a,{signature}", Separator: new(" "),
		},
		"timestamped-hex": {
			Algorithm: "hmac-sha256", Key: formHex, Content: "{timestamp}.{body}", Encoding: formHex,
			Header: "Webhook-Signature", Value: "t={timestamp},v1={signature}",
		},
		"stripe": {
			Algorithm: "hmac-sha256", Key: formText, Content: "{timestamp}.{body}", Encoding: formHex,
			Header: "Stripe-Signature", Prefix: "t={timestamp},", Value: "v1={signature}", Separator: new(","),
		},
		"github": {
			Algorithm: "hmac-sha256", Key: formText, Content: "{body}", Encoding: formHex,
			Header: "X-Hub-Signature-256", Value: "sha256={signature}",
		},
	}
}

// Named returns the built-in scheme of that name, one of [Names].
func Named(name string) (Scheme, bool) {
	s, ok := named()[name]
	return s, ok
}

// Names lists the built-in schemes in alphabetical order.
func Names() []string {
	return slices.Sorted(maps.Keys(named()))
}

// Equal reports whether a receiver written for s also accepts o. Header names match in any case.
func (s Scheme) Equal(o Scheme) bool {
	if s.Separator != nil && o.Separator != nil && *s.Separator == *o.Separator {
		o.Separator = s.Separator
	}
	if strings.EqualFold(s.Header, o.Header) {
		o.Header = s.Header
	}
	return s == o
}

var (
	headerName = regexp.MustCompile("^[0-9A-Za-z!#$%&'*+.^_`|~-]+$") // RFC 9110, 5.6.2
	headerText = regexp.MustCompile(`^[ -~]*$`)
	// A separator must not be mistaken for part of a signature.
	separatorText = regexp.MustCompile(`^[ ,;|&]+$`)

	framingHeaders = []string{
		"connection", "content-length", "expect", "host", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade",
	}
)

// Validate reports the first field that is wrong, and how to fix it.
func (s Scheme) Validate() error {
	switch {
	case hashes[s.Algorithm] == nil && s.Algorithm != algorithmEd25519:
		return fmt.Errorf("algorithm: %q is unknown; use hmac-sha256, hmac-sha512, hmac-sha1 or ed25519", s.Algorithm)
	case s.Key != formHex && s.Key != formBase64 && s.Key != formText:
		return fmt.Errorf("key: %q is unknown; use hex, base64 or text", s.Key)
	case s.Algorithm == algorithmEd25519 && s.Key != formBase64:
		return errors.New("key: use base64 with the ed25519 algorithm")
	case s.Encoding != formHex && s.Encoding != formBase64:
		return fmt.Errorf("encoding: %q is unknown; use hex or base64", s.Encoding)
	case !headerName.MatchString(s.Header):
		return fmt.Errorf("header: %q is not a header name; use one such as Webhook-Signature", s.Header)
	case slices.Contains(framingHeaders, strings.ToLower(s.Header)):
		return fmt.Errorf("header: HTTP itself uses %s; use a name such as Webhook-Signature", s.Header)
	case !headerText.MatchString(s.Prefix) || strings.HasPrefix(s.Prefix, " "):
		return errors.New("prefix: use printable ASCII on one line, with no space at the start")
	case !headerText.MatchString(s.Value) || strings.TrimSpace(s.Value) != s.Value:
		return errors.New("value: use printable ASCII on one line, with no space at either end")
	case s.Separator != nil && !separatorText.MatchString(*s.Separator):
		return errors.New("separator: use a space or any of , ; | &, or null to allow only one signature")
	}
	if err := parse(s.Content).check("content", slotBody, slotID, slotTimestamp); err != nil {
		return err
	}
	if err := parse(s.Prefix).check("prefix", "", slotTimestamp); err != nil {
		return err
	}
	return parse(s.Value).check("value", slotSignature, slotTimestamp)
}
