package testnet

import (
	"bufio"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"testing"
)

const proxyUser = "hookline"

// A Proxy demands a password, and dials only loopback addresses: it looks up no names.
// Its journal holds each HOST:PORT that it was asked for.
type Proxy struct {
	*Server
	*Journal[string]

	scheme, password string
}

// NewConnectProxy starts an HTTP CONNECT proxy.
func NewConnectProxy(t testing.TB) *Proxy {
	t.Helper()
	return newProxy(t, "http", (*Proxy).serveConnect)
}

// NewSOCKSProxy starts a SOCKS5 proxy.
func NewSOCKSProxy(t testing.TB) *Proxy {
	t.Helper()
	return newProxy(t, "socks5", (*Proxy).serveSOCKS)
}

func newProxy(t testing.TB, scheme string, serve func(*Proxy, net.Conn)) *Proxy {
	t.Helper()
	p := &Proxy{Journal: newJournal[string](t, "tunnels"), scheme: scheme, password: rand.Text()}
	p.Server = NewServer(t, func(conn net.Conn) { serve(p, conn) })
	return p
}

// URL returns the value for --proxy, with the password.
func (p *Proxy) URL() string { return p.scheme + "://" + proxyUser + ":" + p.password + "@" + p.Addr() }

func (p *Proxy) tunnel(conn net.Conn, to, granted, refused string) {
	p.add(to)
	far, err := dial(to)
	if err != nil {
		say(conn, refused)
		return
	}
	say(conn, granted)
	splice(conn, far)
}

func say(w io.Writer, text string) { _, _ = io.WriteString(w, text) }

func (p *Proxy) serveConnect(conn net.Conn) {
	r, err := http.ReadRequest(bufio.NewReader(conn))
	switch {
	case err != nil || r.Method != http.MethodConnect:
		say(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
	case r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte(proxyUser+":"+p.password)):
		say(conn, "HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
	default:
		p.tunnel(conn, r.RequestURI, "HTTP/1.1 200 OK\r\n\r\n", "HTTP/1.1 502 Bad Gateway\r\n\r\n")
	}
}

// serveSOCKS follows RFC 1928 and, for the password, RFC 1929.
func (p *Proxy) serveSOCKS(conn net.Conn) {
	// After an error these give zeros, which fail a later check.
	read := func(n byte) []byte {
		b := make([]byte, n)
		_, _ = io.ReadFull(conn, b)
		return b
	}
	counted := func() string { return string(read(read(1)[0])) }

	read(1)   // version
	counted() // methods
	say(conn, "\x05\x02")
	read(1)
	if user, password := counted(), counted(); user != proxyUser || password != p.password {
		say(conn, "\x01\x01")
		return
	}
	say(conn, "\x01\x00")

	var host string
	switch kind := read(4)[3]; kind {
	case 1:
		host = netip.AddrFrom4([4]byte(read(4))).String()
	case 4:
		host = netip.AddrFrom16([16]byte(read(16))).String()
	default:
		host = counted()
	}
	port := strconv.Itoa(int(binary.BigEndian.Uint16(read(2))))
	const bound = "\x00\x01\x00\x00\x00\x00\x00\x00"
	p.tunnel(conn, net.JoinHostPort(host, port), "\x05\x00"+bound, "\x05\x05"+bound)
}
