// Command relay is the ceiling that Hookline's speed is a ratio of. It answers the same publish calls, then parses,
// signs and forwards each event with net/http. It checks no key and no address, stores nothing and retries nothing.
package main

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"
)

const senders = 64

type event struct {
	Type string          `json:"type"`
	Data json.RawMessage `json:"data"`
}

type delivery struct {
	url  string
	body []byte
}

type relay struct {
	endpoints sync.Map // a workspace's id to its URLs
	queue     chan delivery
	client    *http.Client
}

func main() {
	listen := flag.String("listen", "127.0.0.1:8099", "address to serve on")
	dnsServer := flag.String("dns-server", "127.0.0.1:53", "where to look up receivers")
	flag.Parse()

	dialer := net.Dialer{Resolver: &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, *dnsServer)
	}}}
	r := &relay{
		queue:  make(chan delivery, 1024),
		client: &http.Client{Transport: &http.Transport{DialContext: dialer.DialContext, MaxIdleConnsPerHost: 256, DisableCompression: true}},
	}
	for range senders {
		go func() {
			for d := range r.queue {
				r.send(d)
			}
		}()
	}
	log.Fatal(http.ListenAndServe(*listen, r.routes()))
}

func (r *relay) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /readyz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("PUT /v1/workspaces/{id}", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /v1/webhooks", handle(http.StatusOK, `{}`, func(workspace string, in struct{ URL string }) {
		r.endpoints.Store(workspace, append(r.urls(workspace), in.URL))
	}))
	mux.HandleFunc("POST /v1/events", handle(http.StatusAccepted, `{"id":"evt_1"}`, r.accept))
	mux.HandleFunc("POST /v1/events/batch", handle(http.StatusAccepted, `{"id":"evt_1"}`, func(workspace string, in struct{ Events []event }) {
		for _, e := range in.Events {
			r.accept(workspace, e)
		}
	}))
	return mux
}

func handle[Body any](status int, answer string, act func(workspace string, in Body)) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		var in Body
		if err := json.NewDecoder(req.Body).Decode(&in); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		act(req.Header.Get("Hookline-Workspace"), in)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, answer)
	}
}

func (r *relay) urls(workspace string) []string {
	stored, _ := r.endpoints.Load(workspace)
	urls, _ := stored.([]string)
	return urls
}

func (r *relay) accept(workspace string, e event) {
	body := fmt.Appendf(nil, `{"id":"evt_1","type":%q,"at":"2027-01-01T00:00:00.000Z","data":%s}`, e.Type, []byte(e.Data))
	for _, url := range r.urls(workspace) {
		r.queue <- delivery{url, body}
	}
}

// send ignores failures: the driver counts them as missing.
func (r *relay) send(d delivery) {
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, []byte("0123456789abcdef0123456789abcdef"))
	mac.Write([]byte("evt_1." + timestamp + "."))
	mac.Write(d.body)
	req, err := http.NewRequest(http.MethodPost, d.url, bytes.NewReader(d.body))
	if err != nil {
		return
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Webhook-Id", "evt_1")
	req.Header.Set("Webhook-Timestamp", timestamp)
	req.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	if resp, err := r.client.Do(req); err == nil {
		_, _ = io.Copy(io.Discard, resp.Body)
		resp.Body.Close()
	}
}
