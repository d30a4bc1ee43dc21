package wire

import "encoding/json"

// Publish is an event as the operator sends it.
type Publish struct {
	Type        string          `json:"type" doc:"Words of letters, digits, _ and -, joined by dots."`
	Data        json.RawMessage `json:"data" doc:"Any JSON. Receivers get these bytes."`
	ID          string          `json:"id,omitzero" doc:"Up to 128 letters, digits, _ and -. A repeat is not published again."`
	ProfileID   string          `json:"profileId,omitzero"`
	At          Time            `json:"at,omitzero" doc:"When it happened. The default is the time of acceptance."`
	OrderingKey string          `json:"orderingKey,omitzero" doc:"Ordered endpoints get the events of one key in order."`
	Workspace   string          `json:"workspace,omitzero" doc:"In a batch only: takes the place of the Hookline-Workspace header."`
}

// Batch is up to 1,000 events that are accepted together or not at all.
type Batch struct {
	Events []Publish `json:"events"`
}

// Receipt says that an event is on disk.
type Receipt struct {
	ID            string  `json:"id"`
	Type          string  `json:"type"`
	At            Time    `json:"at"`
	EndpointCount int     `json:"endpointCount" doc:"How many endpoints this call queued it for."`
	Duplicate     bool    `json:"duplicate" doc:"The id was published before."`
	Dropped       *string `json:"dropped" enum:"event_cap" doc:"Why the event was not kept or sent."`
}

// Receipts answers a batch, in its order.
type Receipts struct {
	Data []Receipt `json:"data"`
}

// Event is the standard envelope.
type Event struct {
	ID        string          `json:"id"`
	Type      string          `json:"type"`
	At        Time            `json:"at"`
	ProfileID *string         `json:"profileId"`
	Data      json.RawMessage `json:"data"`
}

// EventQuery filters the events of a workspace.
type EventQuery struct {
	Page
	Period
	Type      string `query:"type" doc:"A type, or a family such as order.*"`
	ProfileID string `query:"profileId"`
	Order     string `query:"order" enum:"asc,desc" doc:"With asc the list is a feed, and next is never null."`
	Wait      string `query:"wait" doc:"With order=asc: holds the call until there is more, up to 60s."`
}

// EventDelivery says how an event fares at one endpoint.
type EventDelivery struct {
	EndpointID    string `json:"endpointId"`
	Status        string `json:"status" enum:"waiting,delivered,failed"`
	Attempts      int    `json:"attempts"`
	NextAttemptAt *Time  `json:"nextAttemptAt"`
}

// EventType is a type that the workspace's policy declares.
type EventType struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	Example     json.RawMessage `json:"example"`
	Scope       *string         `json:"scope"`
}

// CancelEvents picks the events to cancel.
type CancelEvents struct {
	Period
	Type      string `json:"type,omitzero" doc:"A type, or a family such as order.*"`
	Workspace string `json:"workspace,omitzero" doc:"The default is every workspace."`
	DryRun    bool   `json:"dryRun,omitzero" doc:"Count, and change nothing."`
}

// Cancellation is a job that cancels events.
type Cancellation struct {
	ID          string `json:"id"`
	Status      string `json:"status" enum:"running,done"`
	DryRun      bool   `json:"dryRun"`
	Events      int    `json:"events" doc:"Events cancelled so far."`
	Cancelled   int    `json:"cancelled" doc:"Their deliveries that were still waiting."`
	AlreadyGone int    `json:"alreadyGone" doc:"Their deliveries that had arrived."`
}

// CancellationAnswer wraps a cancellation.
type CancellationAnswer struct {
	Job Cancellation `json:"job"`
}
