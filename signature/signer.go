package signature

import (
	"crypto/ed25519"
	"crypto/hmac"
	"hash"
	"slices"
	"strconv"
	"sync"
)

// A Signer signs messages with one endpoint's secrets. It is safe for concurrent use.
type Signer struct {
	encoding, separator string
	content             content
	prefix, value       template
	keys                [][]byte
	scratch             sync.Pool
}

// scratch is the memory that one call works in. Keying an HMAC costs as much as hashing a small body, so
// the keyed ones are kept too.
type scratch struct {
	slots
	macs                 []hash.Hash // nil under ed25519
	message, sum, header []byte
}

// NewSigner returns a signer for secrets, newest first. Under a scheme with no Separator only the first signs.
func NewSigner(s Scheme, secrets ...string) (*Signer, error) {
	signer := &Signer{encoding: s.Encoding, content: parseContent(s.Content), prefix: parse(s.Prefix), value: parse(s.Value)}
	if s.Separator != nil {
		signer.separator = *s.Separator
	} else if len(secrets) > 1 {
		secrets = secrets[:1]
	}
	var err error
	if signer.keys, err = s.keys(secrets, s.signingKey); err != nil {
		return nil, err
	}
	signer.scratch.New = func() any {
		w := new(scratch)
		if newHash := hashes[s.Algorithm]; newHash != nil {
			for _, key := range signer.keys {
				w.macs = append(w.macs, hmac.New(newHash, key))
			}
		}
		return w
	}
	return signer, nil
}

// Sign returns the value of the scheme's header for a message sent at timestamp, in Unix seconds.
func (s *Signer) Sign(id string, timestamp int64, body []byte) string {
	w, _ := s.scratch.Get().(*scratch)
	w.id, w.body = id, body
	w.timestamp = strconv.AppendInt(w.timestamp[:0], timestamp, 10)
	w.header = s.prefix.append(w.header[:0], &w.slots)
	for i, key := range s.keys {
		if w.macs != nil {
			s.content.mac(w.macs[i], w)
		} else {
			w.sum = ed25519.Sign(key, s.content.whole(w))
		}
		if i > 0 {
			w.header = append(w.header, s.separator...)
		}
		w.signature = appendEncoded(w.signature[:0], s.encoding, w.sum)
		w.header = s.value.append(w.header, &w.slots)
	}
	header := string(w.header)
	w.body = nil
	s.scratch.Put(w)
	return header
}

// content is a scheme's Content cut at the body, which an HMAC can then read without a copy.
type content struct{ before, after template }

func parseContent(text string) content {
	t := parse(text)
	at := slices.Index(t, slotBody)
	if at < 0 {
		return content{} // Validate reports it
	}
	return content{t[:at], t[at+1:]}
}

// mac leaves the message's HMAC in w.sum.
func (c content) mac(h hash.Hash, w *scratch) {
	h.Reset()
	w.message = c.before.append(w.message[:0], &w.slots)
	h.Write(w.message)
	h.Write(w.body)
	w.message = c.after.append(w.message[:0], &w.slots)
	h.Write(w.message)
	w.sum = h.Sum(w.sum[:0])
}

// whole returns the message in one piece, as Ed25519 needs it.
func (c content) whole(w *scratch) []byte {
	w.message = append(c.before.append(w.message[:0], &w.slots), w.body...)
	w.message = c.after.append(w.message, &w.slots)
	return w.message
}
