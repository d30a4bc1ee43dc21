package signature

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// Middleware passes only verified requests to next, which reads the body as usual. It answers the others
// 401, or 413 past MaxBodyBytes. The timestamp and the declared length are checked before the body is read.
func (v *Verifier) Middleware(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, status, err := v.readVerified(w, r)
		if err != nil {
			http.Error(w, "webhook refused: "+err.Error(), status)
			return
		}
		verified := *r
		verified.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, &verified)
	})
}

func (v *Verifier) readVerified(w http.ResponseWriter, r *http.Request) (body []byte, status int, err error) {
	c, err := v.readClaim(r.Header)
	if err != nil {
		return nil, http.StatusUnauthorized, err
	}
	tooLarge := r.ContentLength > v.MaxBodyBytes
	if !tooLarge {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, v.MaxBodyBytes))
		_, tooLarge = errors.AsType[*http.MaxBytesError](err)
	}
	switch {
	case tooLarge:
		return nil, http.StatusRequestEntityTooLarge, fmt.Errorf("the body is larger than %d bytes", v.MaxBodyBytes)
	case err != nil:
		return nil, http.StatusBadRequest, errors.New("the body was cut short")
	}
	if err := v.prove(c, body); err != nil {
		return nil, http.StatusUnauthorized, err
	}
	return body, http.StatusOK, nil
}
