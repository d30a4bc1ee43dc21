package manage

import (
	"context"
	"errors"

	"github.com/hookline-dev/hookline/internal/store"
	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

type onceKey struct{}

// WithOnce makes the change that runs under the context idempotent.
func WithOnce(ctx context.Context, once *webhook.Once) context.Context {
	return context.WithValue(ctx, onceKey{}, once)
}

func onceOf(ctx context.Context) *webhook.Once {
	once, _ := ctx.Value(onceKey{}).(*webhook.Once)
	return once
}

// claim fails with what the call gets instead if its idempotency key has been used, and else gives the answer's digest.
func claim(tx *store.Tx, once *webhook.Once) (int64, error) {
	digest, err := tx.DigestOf(once)
	if err != nil {
		return 0, err
	}
	kept, err := tx.Answers([]int64{digest})
	if err != nil {
		return 0, err
	}
	return digest, once.Repeat(kept[digest], tx.Now())
}

// commit makes a change and keeps its answer in the same transaction.
func commit[T any](ctx context.Context, s *Service, change func(*store.Tx) (T, error)) (answer T, err error) {
	once := onceOf(ctx)
	err = s.Store.Write(ctx, func(tx *store.Tx) (err error) {
		var digest int64
		if once != nil {
			if digest, err = claim(tx, once); err != nil {
				return err
			}
		}
		if answer, err = change(tx); err == nil && once != nil {
			tx.KeepAnswers([]*webhook.Answer{once.Answer(digest, once.Status, webhook.Render(answer))})
		}
		return err
	})
	return answer, err
}

// Settle gives the final fate of a call with an idempotency key that failed with err. A repeat gets its first answer,
// whatever is wrong with it now, and a first refusal is kept.
func (s *Service) Settle(ctx context.Context, once *webhook.Once, err error) error {
	refusal, ok := errors.AsType[*wire.Error](err)
	if !ok || !webhook.Keeps(refusal) {
		return err
	}
	if err := s.Store.Write(ctx, func(tx *store.Tx) error {
		digest, err := claim(tx, once)
		if err == nil {
			tx.KeepAnswers([]*webhook.Answer{once.Answer(digest, refusal.Code.Status(), webhook.Render(wire.ErrorAnswer{Error: refusal}))})
		}
		return err
	}); err != nil {
		return err
	}
	return refusal
}

// Remember keeps the answer of a change made outside the store, which must be harmless to repeat. A call whose
// idempotency key has been used fails with its first answer.
func Remember[T any](ctx context.Context, s *Service, answer T) (T, error) {
	return commit(ctx, s, func(*store.Tx) (T, error) { return answer, nil })
}
