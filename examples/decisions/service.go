package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hookline-dev/hookline/client"
	"github.com/hookline-dev/hookline/wire"
)

type service struct {
	db        *pgxpool.Pool
	publisher *client.Publisher
	stopping  <-chan struct{}
}

// caller is who sent a request. A real product learns this from its API key.
type caller struct {
	workspace  string
	playground bool
}

func callerOf(r *http.Request) caller {
	return caller{r.Header.Get("Workspace"), r.Header.Get("Playground") == "true"}
}

type answer struct {
	ID  string `json:"id"`
	Yes bool   `json:"yes"`
}

// decide answers yes to a question with an even number of words.
func (s *service) decide(w http.ResponseWriter, r *http.Request) {
	who := callerOf(r)
	d := decision{DecisionID: "dec_" + rand.Text(), RequestID: "req_" + rand.Text(), Created: time.Now().Unix(), Model: "unknown", Classes: []class{}}
	var in struct{ Question string }
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<16)).Decode(&in); err != nil || in.Question == "" {
		s.refuse(w, who, d, http.StatusBadRequest, "question_invalid")
		return
	}
	d.Model, d.Route, d.Classes = "parity-1", new("direct"), []class{{"text", "served"}}
	words := len(strings.Fields(in.Question))
	out := answer{d.DecisionID, words%2 == 0}
	if !who.playground {
		if err := s.record(r.Context(), who, r.Header.Get("Idempotency-Key"), d, words, &out); err != nil {
			log.Printf("record the usage: %v", err)
			s.refuse(w, who, d, http.StatusServiceUnavailable, "store_unavailable")
			return
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(out)
}

// record commits the usage and its event together. A replayed request writes neither, and gets its first answer.
func (s *service) record(ctx context.Context, who caller, key string, d decision, tokens int, out *answer) error {
	d.Status, d.Usage.InputTokens = http.StatusOK, tokens
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		added, err := tx.Exec(ctx, `INSERT INTO usage VALUES ($1, $2, nullif($3, ''), $4, $5) ON CONFLICT DO NOTHING`,
			d.DecisionID, who.workspace, key, tokens, out.Yes)
		if err != nil {
			return err
		}
		if added.RowsAffected() == 0 {
			return tx.QueryRow(ctx, `SELECT decision_id, answer FROM usage WHERE workspace = $1 AND idempotency_key = $2`,
				who.workspace, key).Scan(&out.ID, &out.Yes)
		}
		_, err = tx.Exec(ctx, `INSERT INTO hookline_outbox (workspace, type, data) VALUES ($1, 'decision.completed', $2)`, who.workspace, d)
		return err
	})
}

func (s *service) refuse(w http.ResponseWriter, who caller, d decision, status int, code string) {
	// With its length known, the flushed response is complete before the event exists.
	w.Header().Set("Content-Length", fmt.Sprint(len(code)))
	w.WriteHeader(status)
	fmt.Fprint(w, code)
	_ = http.NewResponseController(w).Flush()
	d.Status, d.RefusalCode = status, &code
	publish(s.publisher, who, "decision.refused", d)
}

// stream sends its id, and stays open until either side ends it.
func (s *service) stream(w http.ResponseWriter, r *http.Request) {
	closed := streamClose{StreamID: "str_" + rand.Text()}
	fmt.Fprintln(w, closed.StreamID)
	_ = http.NewResponseController(w).Flush()
	select {
	case <-r.Context().Done():
		closed.CloseCode, closed.Reason = 1000, "client_close"
	case <-s.stopping:
		closed.CloseCode, closed.Reason = 1001, "shutdown"
	}
	publish(s.publisher, callerOf(r), "stream.closed", closed)
}

// publish returns at once, whatever state Hookline is in.
func publish[T decision | streamClose](to *client.Publisher, who caller, eventType string, data T) {
	if !who.playground {
		text, _ := json.Marshal(data) // these types always encode
		to.Publish(wire.Publish{Workspace: who.workspace, Type: eventType, Data: text})
	}
}
