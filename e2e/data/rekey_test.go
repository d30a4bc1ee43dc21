package data

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/hookline-dev/hookline/internal/seal"
	"github.com/hookline-dev/hookline/internal/server"
	"github.com/hookline-dev/hookline/internal/store"
	"github.com/hookline-dev/hookline/internal/testdb"
	"github.com/hookline-dev/hookline/internal/testserver"
	"github.com/hookline-dev/hookline/internal/testwant"
)

const oldKey = testserver.SecretKey

var newKey = seal.NewKey()

func restartWith(s *testserver.Server, keys ...string) {
	s.Settings.SecretKey = keys
	s.Restart()
}

func wantStartRefused(t *testing.T, s *testserver.Server, keys ...string) {
	t.Helper()
	s.Stop()
	settings := s.Settings
	settings.SecretKey = keys
	running, err := server.Start(t.Context(), settings)
	if err == nil {
		err = running.Stop()
	}
	if !strings.Contains(fmt.Sprint(err), "does not fit") {
		t.Fatalf("a start with a missing key gave %v", err)
	}
}

// rekey runs in process, where the test can act between its steps.
func rekey(ctx context.Context, t *testing.T, s *testserver.Server, step func(name string)) error {
	t.Helper()
	ring, err := seal.NewRing(newKey, oldKey)
	testwant.NoError(t, err)
	_, err = store.Rekey(ctx, store.Settings{Dir: s.Settings.Data, URL: s.Settings.Database, Ring: ring}, func(name string, _, _ int64) { step(name) })
	return err
}

func TestRekeyRetiresAKeyBesideABusyServer(t *testing.T) {
	t.Parallel()
	testserver.Each(t, func(t *testing.T, s *testserver.Server) {
		h := stock(s)
		busy := s.Workspace("busy", `{}`)
		var publishers sync.WaitGroup
		for p := range 20 { // more kept answers than one step takes
			publishers.Go(func() {
				for i := range 30 {
					_, _ = busy.With("Idempotency-Key", fmt.Sprint(p, "-", i)).Try("POST /v1/events", `{"type":"a","data":1}`)
				}
			})
		}
		publishers.Wait()
		run(t, s, "rekey").Want(0, "already")
		run(t, s, "rekey", "--secret-key", newKey).Want(1, "does not fit")
		run(t, s, "rekey", "--secret-key", newKey, "--secret-key", oldKey).Want(1, "still seals with another key")

		restartWith(s, newKey, oldKey)
		stop := busily(t, busy)
		run(t, s, "rekey").Want(0, "Resealed 602 values", "retired")
		stop()
		wantStartRefused(t, s, oldKey)
		restartWith(s, newKey)
		run(t, s, "check").Want(0)
		h.wantIntact(t)
	})
}

func TestRekeyNeedsNoServer(t *testing.T) {
	t.Parallel()
	testserver.Each(t, func(t *testing.T, s *testserver.Server) {
		h := stock(s)
		s.Stop()
		run(t, s, "rekey", "--secret-key", newKey, "--secret-key", oldKey).Want(0, "Resealed 2 values")
		restartWith(s, newKey)
		h.wantIntact(t)
	})
}

func TestRekeyWaitsForTheLastNodeToSealWithTheNewKey(t *testing.T) {
	t.Parallel()
	h := stock(testserver.Start(t, testdb.Postgres(t)))
	restartWith(h.Server, oldKey, newKey)
	late := h.Node()
	restartWith(h.Server, newKey, oldKey)
	run(t, h.Server, "rekey").Want(1, "the node", "still seals")
	restartWith(late, newKey, oldKey)
	run(t, h.Server, "rekey").Want(0, "retired")
	restartWith(late, newKey)
	restartWith(h.Server, newKey)
	h.wantIntact(t)
}

func TestRekeyRetiresNothingIfInterruptedOrIfAServerGoesBackToTheOldKey(t *testing.T) {
	t.Parallel()
	testserver.Each(t, func(t *testing.T, s *testserver.Server) {
		h := stock(s)
		restartWith(s, newKey, oldKey)
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		if err := rekey(ctx, t, s, func(step string) {
			if step == "resealing answers" {
				interrupt()
			}
		}); !errors.Is(err, context.Canceled) {
			t.Fatalf("an interrupted run gave %v", err)
		}
		wantStartRefused(t, s, newKey)

		if err := rekey(t.Context(), t, s, func(step string) {
			if step == "resealing answers" {
				restartWith(s, oldKey, newKey)
				h.setPaused(`true`)
				s.Stop()
			}
		}); !strings.Contains(fmt.Sprint(err), "no key was retired") {
			t.Fatalf("a disturbed run gave %v", err)
		}
		wantStartRefused(t, s, newKey)

		testwant.NoError(t, rekey(t.Context(), t, s, func(string) {}))
		restartWith(s, newKey)
		h.wantIntact(t)
	})
}

func TestRekeyKnowsEverySealedColumn(t *testing.T) {
	t.Parallel()
	url := testdb.Postgres(t)
	testserver.Start(t, url)
	var tables string
	testwant.NoError(t, testserver.Connect(t, url).QueryRow(t.Context(),
		`SELECT string_agg(table_name, ' ' ORDER BY table_name) FROM information_schema.columns WHERE column_name LIKE '%sealed%'`).Scan(&tables))
	if tables != "answers endpoints" {
		t.Errorf("the tables with sealed values are %s: add the new one to sealedTables, and here", tables)
	}
}
