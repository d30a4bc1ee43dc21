package webhook

import (
	"errors"
	"net/http"
	"strconv"
	"time"
)

// Verdict is what follows from an attempt.
type Verdict struct {
	Retry    bool
	Delay    time.Duration // before the retry
	Gone     bool          // the receiver wants no more
	GaveUp   bool          // the delivery ran out of attempts
	SlowDown bool          // the receiver is overloaded
}

// Judge decides on the result of a delivery's nth attempt. chance is random, from 0 to 1.
func (p *Policy) Judge(r Result, n int, now time.Time, chance float64) Verdict {
	if r.Outcome == Delivered {
		return Verdict{}
	}
	var v Verdict
	switch r.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		v.SlowDown = true
	default:
		v.SlowDown = r.Outcome == Timeout
	}
	switch {
	case r.StatusCode == http.StatusGone && p.DisableOnGone:
		v.Gone = true
	case n > len(p.RetryDelays):
		v.GaveUp = true
	default:
		factor := p.Jitter[0] + chance*(p.Jitter[1]-p.Jitter[0])
		scheduled := time.Duration(float64(p.RetryDelays[n-1]) * factor)
		v.Retry, v.Delay = true, max(scheduled, retryAfter(r.RetryAfter, now, p.MaxRetryAfter.Std()))
	}
	return v
}

// retryAfter reads the header of RFC 9110, 10.2.3, up to a limit. Junk asks for nothing.
func retryAfter(header string, now time.Time, limit time.Duration) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, limit)
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(date.Sub(now), limit)
	}
	return 0
}
