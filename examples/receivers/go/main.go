// Command receiver verifies webhooks and stores each event once. See ../README.md.
package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/hookline-dev/hookline/signature"
)

func main() {
	name := cmp.Or(os.Getenv("WEBHOOK_SCHEME"), "standard")
	scheme, known := signature.Named(name)
	if !known {
		log.Fatal("WEBHOOK_SCHEME must be standard or timestamped-hex")
	}
	verifier, err := signature.NewVerifier(scheme, os.Getenv("WEBHOOK_SECRET"))
	if err != nil {
		log.Fatalf("WEBHOOK_SECRET: %v", err)
	}
	if name == "timestamped-hex" {
		verifier.MaxBodyBytes = 16_384
	}
	events := inbox(cmp.Or(os.Getenv("INBOX"), "inbox"))
	if err := os.MkdirAll(string(events), 0o700); err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+cmp.Or(os.Getenv("PORT"), "3000"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("listening on http://%s\n", listener.Addr())
	server := &http.Server{Handler: verifier.Middleware(events), ReadTimeout: 10 * time.Second}
	log.Fatal(server.Serve(listener))
}

// inbox is a directory with one file for each event.
type inbox string

func (in inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // the middleware holds it in memory
	var event struct{ ID string }
	if err := json.Unmarshal(body, &event); err != nil || event.ID == "" {
		http.Error(w, "the body is not an event", http.StatusBadRequest)
		return
	}
	switch fresh, err := in.store(event.ID, body); {
	case err != nil:
		log.Print(err)
		http.Error(w, "the event could not be stored", http.StatusServiceUnavailable)
		return
	case fresh:
		fmt.Println("stored", event.ID)
	default:
		fmt.Println("skipped", event.ID)
	}
	w.WriteHeader(http.StatusNoContent)
}

// store puts a whole file in place with a link, which fails if the event is there already.
func (in inbox) store(id string, body []byte) (fresh bool, err error) {
	draft, err := os.CreateTemp(string(in), ".draft")
	if err != nil {
		return false, err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(body)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return false, err
	}
	err = os.Link(draft.Name(), filepath.Join(string(in), fmt.Sprintf("%x.json", sha256.Sum256([]byte(id)))))
	if fresh = err == nil; !fresh && !errors.Is(err, fs.ErrExist) {
		return false, err
	}
	dir, err := os.Open(string(in))
	if err != nil {
		return false, err
	}
	return fresh, errors.Join(dir.Sync(), dir.Close())
}
