package manage

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/hookline-dev/hookline/internal/webhook"
)

// Throttled refuses a key that calls too often.
type Throttled struct{ Wait time.Duration } //nolint:errname // a refusal, named as those of wire are

func (Throttled) Error() string { return "too many calls" }

func (s *Service) throttle(key *webhook.Key, perMinute int) error {
	if key.Kind == webhook.PortalKey {
		// Links come and go, so each person's share one allowance, which bounds the limiters too.
		return s.spend(key.Workspace+" "+key.UserID, perMinute)
	}
	return s.spend(key.ID, perMinute)
}

func (s *Service) spend(name string, perMinute int) error {
	stored, _ := s.limiters.Load(name)
	limiter, _ := stored.(*rate.Limiter)
	if limiter == nil || limiter.Burst() != perMinute {
		fresh := rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)
		if limiter != nil {
			s.limiters.CompareAndDelete(name, limiter)
		}
		stored, _ = s.limiters.LoadOrStore(name, fresh)
		limiter, _ = stored.(*rate.Limiter)
	}
	now := s.Store.Now().Time()
	if limiter.AllowN(now, 1) {
		return nil
	}
	return Throttled{Wait: time.Duration((1 - limiter.TokensAt(now)) / float64(limiter.Limit()) * float64(time.Second))}
}
