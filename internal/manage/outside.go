package manage

import (
	"context"

	"github.com/hookline-dev/hookline/internal/store"
)

// Remember keeps the answer of a change made outside the store, which must be harmless to repeat. A call whose
// idempotency key has been used fails with its first answer.
func Remember[T any](ctx context.Context, s *Service, answer T) (T, error) {
	return commit(ctx, s, func(*store.Tx) (T, error) { return answer, nil })
}
