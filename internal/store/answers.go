package store

import (
	"errors"

	"github.com/hookline-dev/hookline/internal/webhook"
)

// Answers gives the kept answers with these digests that have not expired.
func (r Reader) Answers(digests []int64) (map[int64]*webhook.Answer, error) {
	answers := map[int64]*webhook.Answer{}
	if len(digests) == 0 {
		return answers, nil
	}
	var bad error
	kept := r.Now().Add(-webhook.AnswersKept)
	err := r.each(func(row row) {
		a := &webhook.Answer{Seq: tick(row), Digest: row.int(), Fingerprint: row.int(), Status: number(row)}
		if a.Seq < kept || answers[a.Digest] != nil && answers[a.Digest].Seq > a.Seq {
			return
		}
		var err error
		a.Body, err = r.store.ring.Open(row.raw(), rowName("answers", a.Seq))
		answers[a.Digest], bad = a, errors.Join(bad, err)
	}, `SELECT seq, digest, fingerprint, status, sealed FROM answers WHERE digest = ANY($1)`, digests)
	return answers, errors.Join(err, bad)
}

// KeepAnswers stores answers, sealed, since some hold secrets. A later answer hides an earlier one with its digest.
func (tx *Tx) KeepAnswers(answers []*webhook.Answer) {
	for _, a := range answers {
		a.Seq = tx.Tick()
	}
	tx.w.insert("answers",
		ints("seq", answers, func(a *webhook.Answer) webhook.Tick { return a.Seq }),
		ints("digest", answers, func(a *webhook.Answer) int64 { return a.Digest }),
		ints("fingerprint", answers, func(a *webhook.Answer) int64 { return a.Fingerprint }),
		ints("status", answers, func(a *webhook.Answer) int { return a.Status }),
		blobs("sealed", answers, func(a *webhook.Answer) []byte { return tx.store.ring.Seal(a.Body, rowName("answers", a.Seq)) }),
	)
}

// ForgetAnswer removes what is kept under a digest.
func (tx *Tx) ForgetAnswer(digest int64) { tx.w.exec(`DELETE FROM answers WHERE digest = $1`, digest) }

// DigestOf names the answer to a call with an idempotency key.
func (tx *Tx) DigestOf(once *webhook.Once) (int64, error) {
	w, err := tx.Workspace(once.Workspace)
	if IsNotFound(err) {
		err = nil
	}
	return once.Digest(w), err
}
