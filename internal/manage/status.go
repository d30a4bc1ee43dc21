package manage

import (
	"cmp"
	"context"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/hookline-dev/hookline/internal/store"
	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

const largestShown = 10

var processStart = time.Now()

// Status describes the service, less the outbox, which the server adds.
func (s *Service) Status(ctx context.Context) (wire.Status, error) {
	status, err := s.Vitals(ctx)
	if err == nil {
		status.LargestWorkspaces, err = largestWorkspaces(s.Store.Read(ctx))
	}
	return status, err
}

// Vitals is Status without the largest workspaces.
func (s *Service) Vitals(ctx context.Context) (status wire.Status, err error) {
	if err := s.Store.Sync(ctx); err != nil {
		return status, err
	}
	r := s.Store.Read(ctx)
	service, err := r.Service()
	if err != nil {
		return status, err
	}
	status.Paused, status.Storage.Kind = service.Paused, s.Store.Kind()
	if status.Nodes, err = s.nodes(r); err != nil {
		return status, err
	}
	if status.Storage.Bytes, err = r.Size(); err != nil {
		return status, err
	}
	status.Backlog, err = backlog(r)
	return status, err
}

func (s *Service) nodes(r store.Reader) ([]wire.Node, error) {
	if !s.Store.Shared() {
		return []wire.Node{{Name: s.Dispatcher.NodeName, Shards: store.Shards, StartedAt: wire.Time{Time: processStart}}}, nil
	}
	members, err := r.Nodes()
	nodes := []wire.Node{}
	for _, n := range members {
		if !n.Expired {
			nodes = append(nodes, wire.Node{Name: n.Name, Shards: bits.OnesCount64(n.Shards), StartedAt: timeOf(n.Key)})
		}
	}
	return nodes, err
}

func backlog(r store.Reader) (b wire.Backlog, err error) {
	if b.Waiting, err = r.Backlog(); err != nil {
		return b, err
	}
	if b.OpenBreakers, err = r.OpenBreakers(); err != nil {
		return b, err
	}
	oldest, err := r.OldestDue()
	b.OldestDueAt = timeOrNull(oldest)
	return b, err
}

func largestWorkspaces(r store.Reader) ([]wire.WorkspaceSize, error) {
	counts, err := r.EventCounts()
	if err != nil {
		return nil, err
	}
	larger := func(a, b webhook.Tick) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) }
	keys := slices.SortedFunc(maps.Keys(counts), larger)
	workspaces, err := r.WorkspacesByKey(append([]webhook.Tick{}, keys[:min(len(keys), largestShown)]...))
	if err != nil {
		return nil, err
	}
	slices.SortFunc(workspaces, func(a, b webhook.Settings) int { return larger(a.Key, b.Key) })
	sizes := make([]wire.WorkspaceSize, len(workspaces))
	for i, w := range workspaces {
		sizes[i] = wire.WorkspaceSize{ID: w.ID, Events: counts[w.Key]}
		if sizes[i].Waiting, err = r.BacklogOf(w.Key); err != nil {
			return nil, err
		}
	}
	return sizes, nil
}
