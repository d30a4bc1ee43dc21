package egress

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"syscall"
	"time"
)

const (
	// headStart is how long one address is tried alone (RFC 8305, 5).
	headStart = 250 * time.Millisecond
	// maxDials keeps a name with hundreds of dead addresses from taking a socket for each.
	maxDials = 8
)

// A dialer opens TCP connections to checked addresses, directly or through the operator's proxy.
type dialer struct {
	net   net.Dialer
	proxy *url.URL // nil dials directly
}

func newDialer(proxy string, dns *net.Resolver) (*dialer, error) {
	d := &dialer{net: net.Dialer{Resolver: dns}} // the only name it ever resolves is the proxy's
	if proxy == "" {
		return d, nil
	}
	var err error
	d.proxy, err = parseProxy(proxy)
	return d, err
}

type dialed struct {
	tcp  *net.TCPConn
	addr netip.Addr
	err  error
}

// race returns the first connection that opens. The next address joins in when one fails or has had its
// head start.
func (d *dialer) race(ctx context.Context, addrs []netip.Addr, port uint16) dialed {
	waiting := alternateFamilies(addrs)
	results := make(chan dialed)
	running := 0
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		cancel()
		for range running {
			if late := <-results; late.err == nil {
				_ = late.tcp.Close()
			}
		}
	}()

	var failed dialed
	for len(waiting) > 0 || running > 0 {
		var next <-chan time.Time
		if len(waiting) > 0 {
			addr := waiting[0]
			waiting = waiting[1:]
			running++
			go func() {
				tcp, err := d.dial(ctx, netip.AddrPortFrom(addr, port))
				results <- dialed{tcp, addr, err}
			}()
			next = time.After(headStart)
		}
		select {
		case <-next:
		case result := <-results:
			running--
			if result.err == nil {
				return result
			}
			// That this machine lacks one family says less than what the other family met.
			if failed.err == nil || unreachable(failed.err) {
				failed = result
			}
		}
	}
	return failed
}

// alternateFamilies keeps the resolver's order within each family.
func alternateFamilies(addrs []netip.Addr) []netip.Addr {
	var first, second, mixed []netip.Addr
	for _, addr := range addrs {
		if addr.Is4() == addrs[0].Is4() {
			first = append(first, addr)
		} else {
			second = append(second, addr)
		}
	}
	for i := range max(len(first), len(second)) {
		if i < len(first) {
			mixed = append(mixed, first[i])
		}
		if i < len(second) {
			mixed = append(mixed, second[i])
		}
	}
	return mixed[:min(len(mixed), maxDials)]
}

func (d *dialer) dial(ctx context.Context, to netip.AddrPort) (*net.TCPConn, error) {
	if d.proxy != nil {
		return d.tunnel(ctx, to)
	}
	tcp, err := d.net.DialTCP(ctx, "tcp", netip.AddrPort{}, to)
	// Over IPv4 this means that the ports ran out. Over IPv6 it mostly means that this machine has none.
	if to.Addr().Is4() && errors.Is(err, syscall.EADDRNOTAVAIL) {
		return nil, errExhausted
	}
	return tcp, err
}
