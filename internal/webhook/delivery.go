package webhook

import (
	"crypto/sha256"
	"encoding/binary"
	"time"
)

// Delivery is an event that waits for one endpoint.
type Delivery struct {
	Endpoint   Tick
	Due        Tick // Never while it waits behind another of its chain; also its revision, as every change gives a new one
	Event      Tick
	Attempts   int
	Generation int   // of the endpoint, when it was queued or last tried
	Size       int   // of the event's data, so that a lane can bound what it loads
	Chain      int64 // deliveries of one chain go one at a time; 0 is none
	Position   Tick  // in its chain
}

// NewDelivery queues an event for an endpoint, with a fresh schedule.
func NewDelivery(e *Endpoint, event *Event, now Tick) Delivery {
	d := Delivery{Endpoint: e.Key, Due: now, Event: event.Seq, Generation: e.Generation, Size: event.Size}
	if e.Ordered {
		d.Chain, d.Position = Digest(e.Key, event.OrderingKey), now
	}
	return d
}

// Digest gives a number other than 0 that stands for a name within its owner, and makes for a small index.
func Digest(owner Tick, name string) int64 {
	var room [256]byte
	sum := sha256.Sum256(append(binary.BigEndian.AppendUint64(room[:0], uint64(owner)), name...))
	return int64(binary.BigEndian.Uint64(sum[:]) | 1)
}

// Attempt is a line of an endpoint's log.
type Attempt struct {
	Seq        Tick // when it was recorded
	Endpoint   Tick
	Event      Tick // negative for a test send, which has no stored event
	EventID    string
	Type       string
	ProfileID  string
	Number     int
	Outcome    Outcome
	StatusCode int
	Latency    time.Duration
	Error      string
	Response   []byte
	Next       Tick // when the next attempt is due; 0 if there is none
}

// NewAttempt gives the line for what came of a delivery's turn.
func NewAttempt(d Delivery, e *Event, r Result) Attempt {
	return Attempt{
		Endpoint: d.Endpoint, Event: d.Event, EventID: e.ID, Type: e.Type, ProfileID: e.ProfileID, Number: d.Attempts + 1,
		Outcome: r.Outcome, StatusCode: r.StatusCode, Latency: r.Latency, Error: r.Error, Response: r.Response,
	}
}

// SeesAttempt reports whether the caller may read the event that an attempt was for.
func (w *Workspace) SeesAttempt(c *Caller, a *Attempt) bool {
	if a.Test() {
		return w.Policy.Reads(c.Scopes, a.Type)
	}
	return w.SeesEvent(c, &Event{Type: a.Type, ProfileID: a.ProfileID})
}

// Unsent gives the outcome of a delivery whose turn has come but which must not be sent, or "".
func (w *Workspace) Unsent(e *Endpoint, d Delivery, event *Event, now Tick) Outcome {
	switch ended := e.Ends(d); {
	case w.Cancelled(event):
		return Cancelled
	case ended != "":
		return ended
	case event.Seq < w.Policy.KeptSince(now):
		return Expired
	case !w.Takes(e, event):
		return EndpointChanged
	}
	return ""
}

// For gives the outcome whatever the delivery, where deliveries end for one reason.
func (o Outcome) For(Delivery) Outcome { return o }
