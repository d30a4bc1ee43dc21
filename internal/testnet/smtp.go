package testnet

import (
	"bytes"
	"io"
	"log"
	"mime"
	"mime/quotedprintable"
	"net/mail"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/emersion/go-smtp"
)

// A Mail is a message that the SMTP server took.
type Mail struct {
	From    string   // of the envelope
	To      []string // of the envelope
	Header  mail.Header
	Subject string // decoded
	Body    string // decoded if it was quoted-printable
	Raw     []byte
}

// An SMTP is a mail server without TLS or passwords that records what it takes.
type SMTP struct {
	*Journal[Mail]

	// Refused records each client that was turned away while the server was down, by the name it gave.
	Refused *Journal[string]

	addr string
	down atomic.Bool
}

// NewSMTP starts a mail server.
func NewSMTP(t testing.TB) *SMTP {
	t.Helper()
	listener := listen(t, anyPort)
	s := &SMTP{
		Journal: newJournal[Mail](t, "mails"),
		Refused: newJournal[string](t, "refused mail clients"),
		addr:    listener.Addr().String(),
	}
	server := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) {
		if s.down.Load() {
			s.Refused.add(c.Hostname())
			return nil, &smtp.SMTPError{Code: 421, Message: "Service not available"}
		}
		return &mailSession{journal: s.Journal}, nil
	}))
	server.Domain, server.ErrorLog = "mail.test", log.New(io.Discard, "", 0)
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	t.Cleanup(func() {
		_, _ = server.Close(), listener.Close() // Serve may not have taken the listener yet
		serving.Wait()
	})
	return s
}

// Addr returns HOST:PORT.
func (s *SMTP) Addr() string { return s.addr }

// URL returns the value for --smtp-url.
func (s *SMTP) URL() string { return "smtp://" + s.addr }

// Down answers new clients with 421 until Up.
func (s *SMTP) Down() { s.down.Store(true) }

// Up undoes Down.
func (s *SMTP) Up() { s.down.Store(false) }

type mailSession struct {
	journal *Journal[Mail]
	from    string
	to      []string
}

func (s *mailSession) Reset()        { s.from, s.to = "", nil }
func (s *mailSession) Logout() error { return nil }

func (s *mailSession) Mail(from string, _ *smtp.MailOptions) error {
	s.from = from
	return nil
}

func (s *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.to = append(s.to, to)
	return nil
}

func (s *mailSession) Data(r io.Reader) error {
	raw, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	message, err := mail.ReadMessage(bytes.NewReader(raw))
	if err != nil {
		return err
	}
	if strings.EqualFold(message.Header.Get("Content-Transfer-Encoding"), "quoted-printable") {
		message.Body = quotedprintable.NewReader(message.Body)
	}
	body, err := io.ReadAll(message.Body)
	if err != nil {
		return err
	}
	subject, err := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	if err != nil {
		return err
	}
	s.journal.add(Mail{s.from, s.to, message.Header, subject, string(body), raw})
	return nil
}
