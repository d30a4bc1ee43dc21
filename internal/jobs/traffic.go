package jobs

import (
	"context"
	"time"

	"github.com/hookline-dev/hookline/internal/store"
)

// sumAfter lets attempts gather, so that one write counts many.
const sumAfter = 5 * time.Second

// SumTraffic adds the newest attempts to the hourly sums. It reads them outside the write lock.
func SumTraffic(ctx context.Context, s *store.Store) (more bool, err error) {
	r := s.Read(ctx)
	mark, oldest, err := r.Unsummed()
	if oldest == 0 || r.Now().Sub(oldest) < sumAfter {
		return false, err
	}
	sums, err := r.SumAttempts(mark, store.TrafficStep)
	if err != nil {
		return false, err
	}
	return sums.Attempts == store.TrafficStep, s.Write(ctx, func(tx *store.Tx) error { return tx.AddTraffic(sums) })
}
