package server

import (
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// pipes is a listener in memory, so that its timeouts run on synctest's clock.
type pipes struct {
	conns chan net.Conn
	once  sync.Once
}

func (p *pipes) Accept() (net.Conn, error) {
	if conn, open := <-p.conns; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p *pipes) Close() error {
	p.once.Do(func() { close(p.conns) })
	return nil
}

func (*pipes) Addr() net.Addr { return new(net.TCPAddr) }

func TestAClientThatStallsIsCutOff(t *testing.T) {
	for _, c := range []struct {
		name, sent string
		reads      bool
		limit      time.Duration
	}{
		{"before it says anything", "", true, 10 * time.Second},
		{"in the head", "GET / HTTP/1.1\r\nHost: a\r\n", true, 10 * time.Second},
		{"in the body", "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{", true, time.Minute},
		{"between requests", "GET / HTTP/1.1\r\nHost: a\r\n\r\n", true, 2 * time.Minute},
		{"without reading its answer", "GET / HTTP/1.1\r\nHost: a\r\n\r\n", false, 4 * time.Minute},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &Server{Settings: Settings{Log: slog.New(slog.DiscardHandler)}, closing: make(chan struct{})}
				listener := &pipes{conns: make(chan net.Conn)}
				s.serve(listener, http.NotFoundHandler())
				client, served := net.Pipe()
				listener.conns <- served
				_, _ = io.WriteString(client, c.sent)
				if c.reads {
					go func() { _, _ = io.Copy(io.Discard, client) }()
				}
				time.Sleep(c.limit - time.Second)
				open := client.SetDeadline(time.Time{}) == nil
				time.Sleep(2 * time.Second)
				if closed := client.SetDeadline(time.Time{}) != nil; !open || !closed {
					t.Errorf("open before %v: %v; closed after it: %v", c.limit, open, closed)
				}
				client.Close()
				if err := s.Stop(); err != nil {
					t.Error(err)
				}
			})
		})
	}
}
