package api

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestPublishesAreRefusedWhileTooManyBytesAreUnderWay(t *testing.T) {
	a, op := new(API), &Operation{Access: ForPublisher, Door: Native}
	read := func() (func(), error) {
		_, release, err := a.readBody(httptest.NewRequest(http.MethodPost, "/v1/events", strings.NewReader("0123456789")), op)
		return release, err
	}
	a.reading.Store(maxReading - 5)
	release, err := read()
	if _, refused := read(); err != nil || !errors.Is(refused, errOverloaded) {
		t.Fatalf("below the limit got %v, and past it %v", err, refused)
	}
	release()
	if _, err := read(); err != nil {
		t.Errorf("after the first has finished got %v", err)
	}
}
