// Package seal encrypts what must not be readable from the database alone.
package seal

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

const (
	keyBytes = 32
	idBytes  = 6
)

// Ring holds the secret keys. The first seals, and each opens what it sealed.
type Ring []key

type key struct {
	id   []byte // leads every sealed value
	aead cipher.AEAD
}

// NewKey makes a secret key in the form that NewRing reads.
func NewKey() string {
	raw := make([]byte, keyBytes)
	rand.Read(raw)
	return base64.StdEncoding.EncodeToString(raw)
}

// NewRing reads keys of 32 bytes in base64.
func NewRing(keys ...string) (Ring, error) {
	if len(keys) == 0 {
		return nil, errors.New("no secret key is given: pass --secret-key")
	}
	ring := make(Ring, len(keys))
	for i, text := range keys {
		raw, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
		if err != nil || len(raw) != keyBytes {
			return nil, fmt.Errorf("secret key %d is not 32 bytes in base64: make one with `openssl rand -base64 32`", i+1)
		}
		block, err := aes.NewCipher(raw)
		if err != nil {
			return nil, err
		}
		if ring[i].aead, err = cipher.NewGCMWithRandomNonce(block); err != nil {
			return nil, err
		}
		sum := sha256.Sum256(append([]byte("hookline key id "), raw...))
		ring[i].id = sum[:idBytes]
	}
	return ring, nil
}

// IDs names the keys without giving them away, the sealing one first.
func (r Ring) IDs() []string {
	ids := make([]string, len(r))
	for i, k := range r {
		ids[i] = hex.EncodeToString(k.id)
	}
	return ids
}

// Seal encrypts plain so that it opens for this row only.
func (r Ring) Seal(plain []byte, row string) []byte {
	return r[0].aead.Seal(bytes.Clone(r[0].id), nil, plain, []byte(row))
}

// IsCurrent reports whether a value is sealed under the key that seals now.
func (r Ring) IsCurrent(sealed []byte) bool { return bytes.HasPrefix(sealed, r[0].id) }

// Open decrypts what Seal made for the same row.
func (r Ring) Open(sealed []byte, row string) ([]byte, error) {
	for _, k := range r {
		if box, ok := bytes.CutPrefix(sealed, k.id); ok {
			plain, err := k.aead.Open(nil, nil, box, []byte(row))
			if err != nil {
				return nil, fmt.Errorf("the sealed value of %s is damaged: %w", row, err)
			}
			return plain, nil
		}
	}
	return nil, fmt.Errorf("%s is sealed under a secret key that this node lacks: add it with --secret-key", row)
}
