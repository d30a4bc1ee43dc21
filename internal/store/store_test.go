package store

import (
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hookline-dev/hookline/internal/seal"
	"github.com/hookline-dev/hookline/internal/testdb"
	"github.com/hookline-dev/hookline/internal/webhook"
)

// fixture is a store on one of the two databases.
type fixture struct {
	*Store
	t        *testing.T
	settings Settings
}

func onBoth(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	testdb.Each(t, func(t *testing.T, databaseURL string) {
		f := &fixture{t: t, settings: Settings{
			Dir: t.TempDir(), URL: databaseURL, Ring: sure(seal.NewRing(seal.NewKey())), Now: time.Now, Log: slog.New(slog.DiscardHandler),
		}}
		f.reopen()
		t.Cleanup(func() { f.must(f.Close()) })
		test(t, f)
	})
}

func (f *fixture) reopen() {
	if f.Store != nil {
		f.must(f.Close())
	}
	f.Store = sure(Open(f.t.Context(), f.settings))
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) write(change func(*Tx) error) {
	f.t.Helper()
	f.must(f.Write(f.t.Context(), change))
}

func (f *fixture) read() Reader { return f.Read(f.t.Context()) }

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantList[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

var always = webhook.Span{To: webhook.Never}

func addEvent(tx *Tx, workspace webhook.Tick) *webhook.Event {
	e := &webhook.Event{Workspace: workspace, Type: "a", Envelope: webhook.StandardEnvelope, Data: []byte("1"), Size: 1}
	e.Accept(tx.Tick())
	tx.AddEvents([]*webhook.Event{e})
	return e
}

func TestACommitWaitsForTheDiskEvenWhereTheDatabasesDefaultDoesNot(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		query, want := `PRAGMA synchronous`, "2" // FULL
		if f.Shared() {
			query, want = `SHOW synchronous_commit`, "on"
			f.write(func(tx *Tx) error {
				return tx.w.script(tx.ctx, `ALTER DATABASE `+sure(first(tx.Reader, text, `SELECT current_database()::text`))+` SET synchronous_commit = off`)
			})
			f.reopen()
		}
		f.write(func(tx *Tx) error {
			wantList(t, query, sure(collect(tx.Reader, text, query)), want)
			return nil
		})
	})
}

func TestTicksGoOnRisingAfterARestartWithTheClockSetBack(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		var before, after webhook.Tick
		f.write(func(tx *Tx) error { before = tx.Tick(); return nil })
		f.settings.Now = func() time.Time { return time.Now().Add(-time.Hour) }
		f.reopen()
		f.write(func(tx *Tx) error { after = tx.Tick(); return nil })
		if after <= before || f.Now() < before {
			t.Errorf("the tick %d follows %d, and it is now %d", after, before, f.Now())
		}
	})
}

func TestACursorSkipsNothingWhileWritersRace(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		const writers, commits = 4, 25
		nodes := []*Store{f.Store}
		if f.Shared() {
			slow := f.settings
			slow.Now = func() time.Time { return time.Now().Add(-50 * time.Millisecond) }
			nodes = append(nodes, sure(Open(t.Context(), slow)))
			defer nodes[1].Close()
		}
		committed := make(chan error, writers*commits)
		var writing sync.WaitGroup
		defer writing.Wait()
		for writer := range writers {
			writing.Go(func() {
				for range commits {
					committed <- nodes[writer%len(nodes)].Write(t.Context(), func(tx *Tx) error { addEvent(tx, 1); return nil })
				}
			})
		}
		var followed []webhook.Tick
		rest := always
		for range writers * commits {
			f.must(<-committed)
			for _, seq := range sure(f.read().EventSeqs(1, rest, OldestFirst, 1000)) {
				followed, rest.From = append(followed, seq), seq+1
			}
		}
		if len(followed) != writers*commits {
			t.Errorf("the cursor met %d of %d events", len(followed), writers*commits)
		}
	})
}

func TestASealedValueOpensOnlyInItsOwnRow(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		answers := []*webhook.Answer{{Digest: 1, Body: []byte("one")}, {Digest: 2, Body: []byte("two")}}
		f.write(func(tx *Tx) error {
			for i, id := range []string{"one", "two"} {
				key := webhook.Tick(i + 1)
				tx.SaveWorkspace(webhook.Settings{Key: key, ID: id, PolicyName: webhook.DefaultPolicy})
				tx.SaveEndpoint(sure(tx.Workspace(id)), &webhook.Endpoint{Key: key, Credentials: webhook.Credentials{Secret: id}})
			}
			tx.KeepAnswers(answers)
			tx.w.exec(`UPDATE endpoints SET sealed = (SELECT sealed FROM endpoints WHERE key = 1) WHERE key = 2`)
			tx.w.exec(`UPDATE answers SET sealed = (SELECT sealed FROM answers WHERE digest = 1) WHERE digest = 2`)
			return nil
		})
		wantList(t, "in their own rows", []string{
			sure(f.Workspace(t.Context(), "one")).Endpoints[0].Credentials.Secret, string(sure(f.read().Answers([]int64{1}))[1].Body),
		}, "one", "one")
		if _, err := f.Workspace(t.Context(), "two"); err == nil || IsNotFound(err) {
			t.Errorf("another endpoint's secret gives %v", err)
		}
		if _, err := f.read().Answers([]int64{2}); err == nil {
			t.Error("another answer's body opens")
		}
	})
}
