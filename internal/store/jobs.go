package store

import "github.com/hookline-dev/hookline/internal/webhook"

// SaveJob creates or replaces a job. A running one goes to the end of the line.
func (tx *Tx) SaveJob(job *webhook.Job) {
	var turn webhook.Tick
	if job.Status == webhook.JobRunning {
		turn = tx.Tick()
		tx.signal(tx.store.JobSaved)
	}
	tx.w.exec(`INSERT INTO jobs VALUES ($1, $2, $3) ON CONFLICT (key) DO UPDATE SET turn = $2, doc = $3`, job.Key, turn, encode(job))
}

// DeleteJob removes a job.
func (tx *Tx) DeleteJob(job *webhook.Job) { tx.w.exec(`DELETE FROM jobs WHERE key = $1`, job.Key) }

// Job gives a job, or nil.
func (r Reader) Job(key webhook.Tick) (*webhook.Job, error) {
	return document[webhook.Job](r, `SELECT doc FROM jobs WHERE key = $1`, key)
}

// NextJob gives the running job that has waited longest for a step, or nil.
func (r Reader) NextJob() (*webhook.Job, error) {
	return document[webhook.Job](r, `SELECT doc FROM jobs WHERE turn <> 0 ORDER BY turn LIMIT 1`)
}
