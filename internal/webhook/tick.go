// Package webhook holds Hookline's rules and does no I/O: events, endpoints, policies, who may see what, which
// endpoint takes what, the verdict on an attempt, and the breaker.
package webhook

import (
	"math"
	"time"
)

// Tick is a time in microseconds since 1970. The store hands out ticks that are unique and follow commit order, so
// one number is a row's key, its cursor and its time of acceptance.
type Tick int64

// Never is later than every tick.
const Never Tick = math.MaxInt64

// TickOf converts a time.
func TickOf(t time.Time) Tick { return Tick(t.UnixMicro()) }

// Time converts the tick.
func (t Tick) Time() time.Time { return time.UnixMicro(int64(t)).UTC() }

// Add gives the tick d later.
func (t Tick) Add(d time.Duration) Tick { return t + Tick(d.Microseconds()) }

// Sub gives the time since an earlier tick.
func (t Tick) Sub(earlier Tick) time.Duration { return time.Duration(t-earlier) * time.Microsecond }

// Span is the ticks from From up to, and without, To.
type Span struct {
	From Tick `json:"from"`
	To   Tick `json:"to"`
}
