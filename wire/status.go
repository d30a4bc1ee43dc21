package wire

// Status describes the running service.
type Status struct {
	Paused            bool            `json:"paused"`
	Nodes             []Node          `json:"nodes"`
	Backlog           Backlog         `json:"backlog"`
	Storage           Storage         `json:"storage"`
	LargestWorkspaces []WorkspaceSize `json:"largestWorkspaces"`
	Outbox            *OutboxStatus   `json:"outbox" doc:"Null without --outbox, or while it cannot be read."`
	OutboxError       string          `json:"outboxError,omitempty" doc:"Why the outbox cannot be read."`
}

// Node is one process of the service.
type Node struct {
	Name      string `json:"name"`
	Shards    int    `json:"shards" doc:"How many shards of the endpoints it sends for."`
	StartedAt Time   `json:"startedAt"`
}

// Backlog is what still waits.
type Backlog struct {
	Waiting      int   `json:"waiting" doc:"Counted up to 5,000,000."`
	OldestDueAt  *Time `json:"oldestDueAt" doc:"Of the deliveries that nothing holds back on purpose."`
	OpenBreakers int   `json:"openBreakers" doc:"Past 2,048 it is an estimate."`
}

// Storage describes the database.
type Storage struct {
	Kind  string `json:"kind" enum:"sqlite,postgres"`
	Bytes int64  `json:"bytes"`
}

// WorkspaceSize says how much a workspace holds.
type WorkspaceSize struct {
	ID      string `json:"id"`
	Events  int    `json:"events" doc:"Estimated from a sample."`
	Waiting int    `json:"waiting"`
}

// OutboxStatus describes an application's outbox table.
type OutboxStatus struct {
	Waiting    int     `json:"waiting"`
	SetAside   int     `json:"setAside"`
	LagSeconds float64 `json:"lagSeconds"`
}

// Paused answers a pause or a resume.
type Paused struct {
	Paused bool `json:"paused"`
}
