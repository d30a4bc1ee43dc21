package egress

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"golang.org/x/net/proxy"

	"github.com/hookline-dev/hookline/internal/webhook"
)

const maxProxyAnswerBytes = 16 << 10

// The proxy is the operator's, so these count against no receiver.
var (
	errProxyDown  = failLocally("the sender's proxy could not be reached")
	errProxyLogin = failLocally("the sender's proxy refused its credentials")
)

var proxyPorts = map[string]string{"http": "80", "socks5": "1080", "socks5h": "1080"}

// parseProxy never quotes the URL, which may hold a password.
func parseProxy(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	if err != nil || proxyPorts[u.Scheme] == "" || u.Hostname() == "" {
		return nil, errors.New("must be http://HOST:PORT or socks5://HOST:PORT, with user:password@ before the host if needed")
	}
	if u.Port() == "" {
		u.Host = net.JoinHostPort(u.Hostname(), proxyPorts[u.Scheme])
	}
	return u, nil
}

// tunnel asks the proxy for the checked address. Given the name, it would look up an answer of its own.
func (d *dialer) tunnel(ctx context.Context, to netip.AddrPort) (*net.TCPConn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err // the time went on earlier steps, which is not the proxy's fault
	}
	conn, err := d.net.DialContext(ctx, "tcp", d.proxy.Host)
	tcp, ok := conn.(*net.TCPConn)
	if err != nil || !ok {
		return nil, errProxyDown
	}
	stop := context.AfterFunc(ctx, func() { _ = tcp.Close() })
	if d.proxy.Scheme == "http" {
		err = d.askConnect(tcp, to)
	} else {
		err = d.askSOCKS(tcp, to)
	}
	if !stop() {
		return nil, ctx.Err()
	}
	if err != nil {
		_ = tcp.Close()
		return nil, err
	}
	return tcp, nil
}

func (d *dialer) askConnect(conn net.Conn, to netip.AddrPort) error {
	request := &http.Request{
		Method: http.MethodConnect,
		URL:    &url.URL{Opaque: to.String()},
		Host:   to.String(),
		Header: http.Header{},
	}
	if user := d.proxy.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return errProxyDown
	}
	// The buffer can swallow nothing of the tunnel, since in HTTP and TLS the client speaks first.
	answer, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxProxyAnswerBytes)), request) //nolint:bodyclose // The body is the tunnel.
	switch {
	case err != nil:
		return errProxyDown
	case answer.StatusCode == http.StatusProxyAuthRequired:
		return errProxyLogin
	case !successful(answer.StatusCode):
		return fail(webhook.NetworkError, "the sender's proxy could not reach the host (%d)", answer.StatusCode)
	}
	return nil
}

func (d *dialer) askSOCKS(conn net.Conn, to netip.AddrPort) error {
	socks, err := proxy.FromURL(d.proxy, opened{conn})
	if err == nil {
		_, err = socks.Dial("tcp", to.String())
	}
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "authentication"): // the package has no error types
		return errProxyLogin
	case strings.Contains(err.Error(), "unknown error"): // how it reports each of the proxy's refusals
		return fail(webhook.NetworkError, "the sender's proxy could not reach the host")
	default:
		return errProxyDown
	}
}

// opened hands the SOCKS client a connection that is already open.
type opened struct{ conn net.Conn }

func (o opened) Dial(_, _ string) (net.Conn, error) { return o.conn, nil }
