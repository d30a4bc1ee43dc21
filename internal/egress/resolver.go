package egress

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hookline-dev/hookline/internal/webhook"
)

// lookupLifetime is how long attempts may go by one lookup, whatever its TTL.
const lookupLifetime = time.Second

// A resolver is the only source of addresses to dial, and gives none that the guard has not passed.
type resolver struct {
	dns   *net.Resolver // joins concurrent lookups of one name
	guard Guard
	now   func() time.Time

	mu     sync.RWMutex
	recent map[string]lookup
}

type lookup struct {
	addrs []netip.Addr
	at    time.Time
}

func (l lookup) freshAt(now time.Time) bool {
	age := now.Sub(l.at)
	return l.addrs != nil && age < lookupLifetime && age > -lookupLifetime
}

func newResolver(server string, guard Guard, now func() time.Time) (*resolver, error) {
	r := &resolver{dns: &net.Resolver{PreferGo: true}, guard: guard, now: now, recent: map[string]lookup{}}
	if server == "" {
		return r, nil
	}
	if addr, err := netip.ParseAddr(server); err == nil {
		server = netip.AddrPortFrom(addr, 53).String()
	}
	host, port, _ := net.SplitHostPort(server)
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || host == "" {
		return nil, fmt.Errorf("%q is not HOST:PORT, such as 127.0.0.1:53", server)
	}
	r.dns.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server)
	}
	return r, nil
}

// addresses is lookUp behind a cache. Failures are not kept, so the next attempt asks again.
func (r *resolver) addresses(ctx context.Context, l location, now, deadline time.Time) ([]netip.Addr, error) {
	r.mu.RLock()
	last := r.recent[l.host]
	r.mu.RUnlock()
	if last.freshAt(now) {
		return last.addrs, nil
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	addrs, err := r.lookUp(ctx, l)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	r.recent[l.host] = lookup{addrs, r.now()}
	r.mu.Unlock()
	return addrs, nil
}

// lookUp returns the host's addresses if every one of them passes the guard.
func (r *resolver) lookUp(ctx context.Context, l location) ([]netip.Addr, error) {
	if l.addr.IsValid() {
		if err := r.guard.Check(l.addr); err != nil {
			return nil, fail(webhook.Blocked, "the host is %v; use a public address", err)
		}
		return []netip.Addr{l.addr.Unmap()}, nil
	}
	addrs, err := r.dns.LookupNetIP(ctx, "ip", l.host)
	if err != nil {
		return nil, lookupFailure(l.host, err)
	}
	for i, addr := range addrs {
		if err := r.guard.Check(addr); err != nil {
			return nil, fail(webhook.Blocked, "the host %s resolves to %v; every address must be public", l.host, err)
		}
		addrs[i] = addr.Unmap()
	}
	return addrs, nil
}

// lookupFailure drops the error's own text, which holds the DNS server's address.
func lookupFailure(host string, err error) *failure {
	dnsErr, _ := errors.AsType[*net.DNSError](err)
	switch {
	case dnsErr != nil && dnsErr.IsNotFound:
		return fail(webhook.NetworkError, "the host %s was not found in DNS; check its spelling and its records", host)
	case timedOut(err):
		return fail(webhook.Timeout, "the DNS lookup of %s timed out; check its name servers", host)
	case strings.Contains(err.Error(), syscall.EMFILE.Error()): // a DNSError keeps only its cause's text
		return errExhausted
	default:
		return fail(webhook.NetworkError, "the DNS lookup of %s failed; check its name servers", host)
	}
}

func (r *resolver) sweep(now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.recent, func(_ string, l lookup) bool { return !l.freshAt(now) })
}
