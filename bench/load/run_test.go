package load

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestLostRepeatedAndRefusedEventsAreNotCountedAsDelivered(t *testing.T) {
	receiver, err := NewReceiver(false)
	if err != nil {
		t.Fatal(err)
	}
	defer receiver.Close()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(receiver.Certificate)
	https := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	defer https.CloseIdleConnections()

	shape := Shape{Workspaces: 1, Fanout: 1, Events: 4, Bytes: 200, Conns: 1, Batch: 1}
	fates := make(chan struct{ status, copies int }, shape.Events)
	for _, fate := range []struct{ status, copies int }{{202, 1}, {202, 0}, {202, 3}, {503, 0}} {
		fates <- fate
	}
	sender := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		fate := <-fates
		for range fate.copies {
			resp, err := https.Post(receiver.url(shape, 0, 0), "application/json", bytes.NewReader(body))
			if err != nil {
				t.Error(err)
				return
			}
			resp.Body.Close()
		}
		w.WriteHeader(fate.status)
	}))
	defer sender.Close()

	other, run := receiver.NewRun(shape), receiver.NewRun(shape)
	if err := run.Publish(t.Context(), API{URL: sender.URL}); err != nil {
		t.Fatal(err)
	}
	got := run.Result()
	got.PerSecond, got.P50, got.P99 = 0, 0, 0
	if want := (Result{Accepted: 3, Refused: 1, Delivered: 2, Missing: 1, Repeats: 2}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := other.Result(); got != (Result{}) {
		t.Errorf("another run counted %+v", got)
	}
}

func TestEveryShapePublishesJSON(t *testing.T) {
	for _, shape := range []Shape{{Batch: 1, Bytes: 1024, RandomID: true, Keys: 10}, {Batch: 3, Bytes: 1024}, {Batch: 1, SystemZero: true}} {
		body := shape.appendBody(nil, 7, []string{shape.filler()})
		if !json.Valid(body) || bytes.Count(body, []byte(marker)) != shape.Batch {
			t.Errorf("%+v publishes %s", shape, body)
		}
	}
}
