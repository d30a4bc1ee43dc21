package store

import (
	"sync"

	"github.com/hookline-dev/hookline/internal/webhook"
)

// feeds wakes the readers that wait for a workspace's next event.
type feeds struct {
	mu      sync.Mutex
	waiting map[webhook.Tick]chan struct{}
}

// NextEvent gives a channel that closes when this node next commits an event of the workspace.
func (s *Store) NextEvent(workspace webhook.Tick) <-chan struct{} {
	f := &s.feeds
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.waiting == nil {
		f.waiting = map[webhook.Tick]chan struct{}{}
	}
	if f.waiting[workspace] == nil {
		f.waiting[workspace] = make(chan struct{})
	}
	return f.waiting[workspace]
}

func (f *feeds) signal(workspaces []webhook.Tick) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, workspace := range workspaces {
		if waiters := f.waiting[workspace]; waiters != nil {
			close(waiters)
			delete(f.waiting, workspace)
		}
	}
}
