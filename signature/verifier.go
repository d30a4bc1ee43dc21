package signature

import (
	"crypto/ed25519"
	"crypto/hmac"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The reasons for which [Verifier.Verify] refuses a request. Test for them with [errors.Is].
var (
	ErrHeader    = errors.New("a header is missing or malformed")
	ErrTimestamp = errors.New("the timestamp is too far from the present")
	ErrMismatch  = errors.New("no signature matches the body")
)

// These bound the work that a forged header can cause.
const (
	maxSignatures  = 16
	maxHeaderBytes = 4096
)

// A Verifier checks the requests that a receiver gets. Change its fields before the first use; from then
// on it is safe for concurrent use.
type Verifier struct {
	// Tolerance is how far a signed timestamp may be from the present, either way. It starts as 5 minutes.
	Tolerance time.Duration
	// MaxBodyBytes is the largest body that Middleware reads. It starts as 1 MiB.
	MaxBodyBytes int64
	// IDHeader and TimestampHeader carry what is signed and not in the signature's own header.
	// They start as Webhook-Id and Webhook-Timestamp.
	IDHeader, TimestampHeader string
	// Now starts as time.Now.
	Now func() time.Time

	scheme                  Scheme
	content                 content
	signsID, signsTimestamp bool
	prefix, value           *regexp.Regexp
	keys                    [][]byte
}

// NewVerifier returns a verifier that accepts a signature by any of the secrets.
// Under ed25519 they are whpk_ public keys.
func NewVerifier(s Scheme, secrets ...string) (*Verifier, error) {
	keys, err := s.keys(secrets, s.verifyingKey)
	if err != nil {
		return nil, err
	}
	size := ed25519.SignatureSize
	if newHash := hashes[s.Algorithm]; newHash != nil {
		size = newHash().Size()
	}
	encoded := fmt.Sprintf(`[0-9A-Za-z+/=]{%d}`, len(appendEncoded(nil, s.Encoding, make([]byte, size))))
	signed := parse(s.Content)
	return &Verifier{
		Tolerance:       5 * time.Minute,
		MaxBodyBytes:    1 << 20,
		IDHeader:        "Webhook-Id",
		TimestampHeader: "Webhook-Timestamp",
		Now:             time.Now,
		scheme:          s,
		content:         parseContent(s.Content),
		signsID:         slices.Contains(signed, slotID),
		signsTimestamp:  slices.Contains(signed, slotTimestamp),
		prefix:          regexp.MustCompile("^" + parse(s.Prefix).pattern("")),
		value:           regexp.MustCompile(parse(s.Value).pattern(encoded)),
		keys:            keys,
	}, nil
}

// Verify returns nil if body, the exact bytes that arrived, is signed by one of the secrets and was signed
// recently. A scheme that signs no timestamp, such as github, cannot tell a replayed request from a new one.
func (v *Verifier) Verify(header http.Header, body []byte) error {
	c, err := v.readClaim(header)
	if err != nil {
		return err
	}
	return v.prove(c, body)
}

// A claim is what a request's headers say of its body.
type claim struct {
	id, timestamp string
	signatures    [][]byte
}

// readClaim makes every check that needs no body.
func (v *Verifier) readClaim(header http.Header) (claim, error) {
	c := v.parseHeader(header.Get(v.scheme.Header))
	if len(c.signatures) == 0 {
		return c, fmt.Errorf("%w: %s", ErrHeader, v.scheme.Header)
	}
	if c.id = header.Get(v.IDHeader); v.signsID && c.id == "" {
		return c, fmt.Errorf("%w: %s", ErrHeader, v.IDHeader)
	}
	if !v.signsTimestamp {
		return c, nil
	}
	source := v.scheme.Header
	if c.timestamp == "" {
		source, c.timestamp = v.TimestampHeader, header.Get(v.TimestampHeader)
	}
	seconds, err := strconv.ParseInt(c.timestamp, 10, 64)
	if err != nil {
		return c, fmt.Errorf("%w: %s", ErrHeader, source)
	}
	now, slack := v.Now().Unix(), int64(v.Tolerance/time.Second)
	if seconds < now-slack || seconds > now+slack {
		return c, ErrTimestamp
	}
	return c, nil
}

// parseHeader passes over values of other forms, since a sender may add versions that we do not know.
func (v *Verifier) parseHeader(text string) claim {
	var c claim
	if len(text) > maxHeaderBytes {
		return c
	}
	at := v.prefix.FindStringSubmatchIndex(text)
	if at == nil {
		return c
	}
	c.timestamp = group(v.prefix, "timestamp", text, at)
	text = text[at[1]:]
	for _, at := range v.value.FindAllStringSubmatchIndex(text, maxSignatures) {
		raw, err := decode(v.scheme.Encoding, group(v.value, "signature", text, at))
		if err != nil || !v.standsAlone(text[:at[0]], text[at[1]:]) {
			continue
		}
		c.signatures = append(c.signatures, raw)
		if c.timestamp == "" {
			c.timestamp = group(v.value, "timestamp", text, at)
		}
	}
	return c
}

func (v *Verifier) standsAlone(before, after string) bool {
	sep := v.scheme.Separator
	return (before == "" || sep != nil && strings.HasSuffix(before, *sep)) &&
		(after == "" || sep != nil && strings.HasPrefix(after, *sep))
}

func group(re *regexp.Regexp, name, text string, at []int) string {
	i := re.SubexpIndex(name)
	if i < 0 {
		return ""
	}
	return text[at[2*i]:at[2*i+1]]
}

func (v *Verifier) prove(c claim, body []byte) error {
	w := &scratch{slots: slots{id: c.id, timestamp: []byte(c.timestamp), body: body}}
	for _, key := range v.keys {
		var matches func(signature []byte) bool
		if newHash := hashes[v.scheme.Algorithm]; newHash != nil {
			v.content.mac(hmac.New(newHash, key), w)
			matches = func(signature []byte) bool { return hmac.Equal(signature, w.sum) }
		} else {
			message := v.content.whole(w)
			matches = func(signature []byte) bool { return ed25519.Verify(key, message, signature) }
		}
		if slices.ContainsFunc(c.signatures, matches) {
			return nil
		}
	}
	return ErrMismatch
}
