package store

import "github.com/hookline-dev/hookline/internal/webhook"

// Mail is a message to one address that the mail server has not taken yet.
type Mail struct {
	Key      webhook.Tick `json:"key"`
	To       string       `json:"to"`
	Subject  string       `json:"subject"`
	Text     string       `json:"text"`
	Failures int          `json:"failures,omitzero"`
}

// SaveMail creates or replaces a message, to be sent from a due time on.
func (tx *Tx) SaveMail(m *Mail, due webhook.Tick) {
	tx.w.exec(`INSERT INTO mail VALUES ($1, $2, $3) ON CONFLICT (key) DO UPDATE SET due = $2, doc = $3`, m.Key, due, encode(m))
	tx.signal(tx.store.MailSaved)
}

// DueMail gives the message that has been due longest, or nil.
func (r Reader) DueMail() (*Mail, error) {
	return document[Mail](r, `SELECT doc FROM mail WHERE due <= $1 ORDER BY due LIMIT 1`, r.Now())
}

// DeleteMail removes a message.
func (tx *Tx) DeleteMail(m *Mail) { tx.w.exec(`DELETE FROM mail WHERE key = $1`, m.Key) }
