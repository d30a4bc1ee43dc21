package webhook

import "time"

// Traffic is a sum of attempts that were tried.
type Traffic struct {
	Delivered, Failed int
	Latency           time.Duration // of them all together
}

// Traffic gives what an attempt that was tried adds to a sum.
func (a *Attempt) Traffic() Traffic {
	if a.Outcome == Delivered {
		return Traffic{Delivered: 1, Latency: a.Latency}
	}
	return Traffic{Failed: 1, Latency: a.Latency}
}

// Plus gives the sum of both.
func (t Traffic) Plus(other Traffic) Traffic {
	return Traffic{t.Delivered + other.Delivered, t.Failed + other.Failed, t.Latency + other.Latency}
}

// Attempts counts the attempts.
func (t Traffic) Attempts() int { return t.Delivered + t.Failed }

// MeanLatency is 0 without attempts.
func (t Traffic) MeanLatency() time.Duration { return t.Latency / time.Duration(max(1, t.Attempts())) }

const chartedHours = 24

// Chart is the traffic of the present hour and the 23 before it.
type Chart struct {
	From  Tick
	Hours [chartedHours]Traffic
}

// Hour gives the start of the tick's hour.
func (t Tick) Hour() Tick { return t - t%Tick(time.Hour/time.Microsecond) }

// FirstCharted gives the start of a chart that ends now.
func FirstCharted(now Tick) Tick { return now.Hour().Add(-(chartedHours - 1) * time.Hour) }

// Add counts traffic in its hour, if the chart has that one.
func (c *Chart) Add(hour Tick, t Traffic) {
	if i := hour.Sub(c.From) / time.Hour; hour >= c.From && i < chartedHours {
		c.Hours[i] = c.Hours[i].Plus(t)
	}
}
