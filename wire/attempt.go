package wire

// Attempt is one try of a delivery, or the reason why it ended unsent.
type Attempt struct {
	ID            string  `json:"id"`
	EventID       string  `json:"eventId"`
	Type          string  `json:"type"`
	Attempt       int     `json:"attempt"`
	Outcome       string  `json:"outcome" enum:"delivered,http_error,timeout,network_error,blocked,endpoint_changed,endpoint_disabled,cancelled,expired"`
	StatusCode    *int    `json:"statusCode"`
	LatencyMS     int     `json:"latencyMs"`
	Error         *string `json:"error" doc:"What the receiver's owner must fix."`
	Response      *string `json:"response" doc:"The start of the answer's body."`
	At            Time    `json:"at"`
	NextAttemptAt *Time   `json:"nextAttemptAt"`
}

// AttemptAnswer wraps an attempt.
type AttemptAnswer struct {
	Attempt Attempt `json:"attempt"`
}

// AttemptQuery filters an endpoint's log.
type AttemptQuery struct {
	Page
	Period
	EventID string `query:"eventId"`
	Outcome string `query:"outcome"`
}

// TestSend asks for one attempt now.
type TestSend struct {
	Type string `json:"type,omitzero" doc:"The default is a type that the endpoint takes."`
}

// Delivery is an event that an endpoint waits for or has missed.
type Delivery struct {
	EventID       string  `json:"eventId"`
	Type          string  `json:"type"`
	At            Time    `json:"at" doc:"When the event was accepted."`
	Attempts      int     `json:"attempts"`
	LastOutcome   *string `json:"lastOutcome"`
	NextAttemptAt *Time   `json:"nextAttemptAt"`
}

// DeliveryQuery picks an endpoint's deliveries.
type DeliveryQuery struct {
	Page
	Period
	Status string `query:"status" enum:"waiting,missed" doc:"The default is waiting. Missed is what a replay would send."`
}

// StartReplay names a range of events, or events by id.
type StartReplay struct {
	Period
	Types    []string `json:"types,omitzero"`
	All      bool     `json:"all,omitzero" doc:"Also send delivered events, and those from before the endpoint."`
	EventIDs []string `json:"eventIds,omitzero"`
}

// Replay is a job that sends events again.
type Replay struct {
	ID     string `json:"id"`
	Status string `json:"status" enum:"running,done,cancelled"`
	Queued int    `json:"queued"`
}

// ReplayAnswer wraps a replay.
type ReplayAnswer struct {
	Replay Replay `json:"replay"`
}
