// Command decisions is a small product that publishes System Zero events without ever waiting for Hookline.
//
// An event that must arrive goes into the outbox, in the transaction that records the usage. One that may be lost
// goes to the background publisher. docs/system-zero.md shows how to run it.
package main

import (
	"cmp"
	"context"
	"errors"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hookline-dev/hookline/client"
	"github.com/hookline-dev/hookline/wire"
)

const usageTable = `CREATE TABLE IF NOT EXISTS usage (
	decision_id text PRIMARY KEY, workspace text NOT NULL, idempotency_key text, tokens int NOT NULL, answer bool NOT NULL,
	UNIQUE (workspace, idempotency_key))`

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if os.Getenv("DATABASE_URL") == "" || os.Getenv("HOOKLINE_KEY") == "" {
		return errors.New("set DATABASE_URL to a PostgreSQL that has the outbox, and HOOKLINE_KEY to a publish key")
	}
	hookline, err := client.New(cmp.Or(os.Getenv("HOOKLINE_SERVER"), "http://127.0.0.1:8080"), os.Getenv("HOOKLINE_KEY"))
	if err != nil {
		return err
	}
	db, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.Exec(ctx, usageTable); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", cmp.Or(os.Getenv("LISTEN"), "127.0.0.1:9000"))
	if err != nil {
		return err
	}
	s := &service{db: db, stopping: ctx.Done(), publisher: hookline.NewPublisher(client.PublisherOptions{
		OnDrop: func(event wire.Publish, reason error) { log.Printf("dropped %s: %v", event.Type, reason) },
	})}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /decisions", s.decide)
	mux.HandleFunc("GET /stream", s.stream)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	log.Printf("listening on http://%s", listener.Addr())
	select {
	case err = <-failed:
	case <-ctx.Done():
	}

	// The requests end first, since they may still publish.
	deadline, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return errors.Join(err, server.Shutdown(deadline), s.publisher.Close(deadline))
}
