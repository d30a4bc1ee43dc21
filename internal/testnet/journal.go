package testnet

import (
	"slices"
	"sync"
	"testing"
	"time"
)

// Patience is how long any wait lasts before it fails the test. It is long because it costs a passing test nothing.
const Patience = 30 * time.Second

// A Journal records what a server was sent, and lets a test wait for it. Wait from the test's own goroutine.
type Journal[T any] struct {
	t    testing.TB
	noun string

	mu      sync.Mutex
	entries []T
	taken   int
	grew    chan struct{} // closed by the next add; nil while nobody waits
}

func newJournal[T any](t testing.TB, noun string) *Journal[T] {
	return &Journal[T]{t: t, noun: noun}
}

func (j *Journal[T]) add(entry T) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = append(j.entries, entry)
	if j.grew != nil {
		close(j.grew)
		j.grew = nil
	}
}

// Count returns how many have arrived.
func (j *Journal[T]) Count() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.entries)
}

// All returns what has arrived, oldest first.
func (j *Journal[T]) All() []T {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.entries)
}

// Next waits for the oldest entry that Next has not returned yet.
func (j *Journal[T]) Next() T {
	j.t.Helper()
	j.mu.Lock()
	j.taken++
	n := j.taken
	j.mu.Unlock()
	return j.Nth(n)
}

// Nth waits for entry n, counted from 1.
func (j *Journal[T]) Nth(n int) T {
	j.t.Helper()
	return j.Until(func(all []T) bool { return len(all) >= n })[n-1]
}

// Until waits until done accepts what has arrived, and returns that. Neither may be changed.
func (j *Journal[T]) Until(done func(all []T) bool) []T {
	j.t.Helper()
	timeout := time.After(Patience)
	for {
		j.mu.Lock()
		if j.grew == nil {
			j.grew = make(chan struct{})
		}
		all, grew := slices.Clip(j.entries), j.grew
		j.mu.Unlock()
		if done(all) {
			return all
		}
		select {
		case <-grew:
		case <-timeout:
			j.t.Fatalf("still waiting after %v; %s so far: %d", Patience, j.noun, len(all))
		}
	}
}
