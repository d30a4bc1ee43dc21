package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/hookline-dev/hookline/wire"
)

type statusCommand struct{ Connection }

func (statusCommand) Run(ctx context.Context, r *remote) error {
	status, err := r.api.Status(ctx)
	if err != nil || r.json {
		return r.showResult(status, err)
	}
	sending, oldest := "on", ""
	if status.Paused {
		sending = "paused; 'hookline resume' starts it"
	}
	if due := status.Backlog.OldestDueAt; due != nil {
		oldest = fmt.Sprintf("%s (%s ago)", due, max(0, time.Since(due.Time)).Round(time.Second))
	}
	rows := [][]string{
		{"sending", sending},
		{"waiting", count(status.Backlog.Waiting, "delivery", "deliveries")},
		{"oldest due", oldest},
		{"open breakers", fmt.Sprint(status.Backlog.OpenBreakers)},
		{"storage", fmt.Sprintf("%s, %.1f MiB", status.Storage.Kind, float64(status.Storage.Bytes)/(1<<20))},
	}
	if outbox := status.Outbox; outbox != nil {
		rows = append(rows, []string{"outbox", fmt.Sprintf("%d waiting, %d set aside, %.1fs behind", outbox.Waiting, outbox.SetAside, outbox.LagSeconds)})
	}
	for _, node := range status.Nodes {
		rows = append(rows, []string{"node", fmt.Sprintf("%s: %s, since %s", node.Name, count(node.Shards, "shard", "shards"), node.StartedAt)})
	}
	for _, w := range status.LargestWorkspaces {
		rows = append(rows, []string{"workspace", fmt.Sprintf("%s: about %s, %d waiting", w.ID, count(w.Events, "event", "events"), w.Waiting)})
	}
	return r.printTable(rows)
}

type pauseCommand struct{ Connection }

func (pauseCommand) Run(ctx context.Context, r *remote) error {
	if err := r.api.Pause(ctx); err != nil {
		return err
	}
	return r.report(wire.Paused{Paused: true}, "Sending is paused for every workspace. Events are accepted, and wait for 'hookline resume'.")
}

type resumeCommand struct{ Connection }

func (resumeCommand) Run(ctx context.Context, r *remote) error {
	if err := r.api.Resume(ctx); err != nil {
		return err
	}
	return r.report(wire.Paused{}, "Sending has resumed.")
}
