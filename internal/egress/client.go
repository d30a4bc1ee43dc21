// Package egress makes Hookline's outgoing requests: it holds the URL rules, the address guard, the resolver
// and an HTTP/1.1 client that dials only addresses it has checked.
//
// The client is not [net/http.Transport], which spends two goroutines on each connection and several
// hand-overs on each request. Here the caller's goroutine writes the request and reads the answer.
package egress

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"
)

const (
	checkTimeout  = 5 * time.Second
	sweepInterval = 5 * time.Second
)

// Settings are the operator's choices for outgoing requests.
type Settings struct {
	AllowNets []netip.Prefix // non-public ranges that endpoints may use
	AllowHTTP bool
	DNSServer string // HOST:PORT; empty uses the system's
	CAFile    string // PEM roots, added to the system's
	Proxy     string // an http:// or socks5:// URL

	// Now ages lookups, pooled connections and tokens; nil is time.Now. Deadlines and certificates
	// always go by the real clock.
	Now func() time.Time
}

// A Client holds what all endpoints share: lookups, connections, TLS sessions and tokens.
type Client struct {
	allowHTTP bool
	now       func() time.Time
	tls       *tls.Config
	resolver  *resolver
	dialer    *dialer
	pool      *pool
	tokens    tokenCache

	stop    context.CancelFunc
	sweeper sync.WaitGroup
}

// New returns a client, which the caller must close.
func New(s Settings) (*Client, error) {
	if s.Now == nil {
		s.Now = time.Now
	}
	config, err := sharedTLS(s.CAFile)
	if err != nil {
		return nil, fmt.Errorf("--ca-file: %w", err)
	}
	resolver, err := newResolver(s.DNSServer, Guard{Allow: slices.Clone(s.AllowNets)}, s.Now)
	if err != nil {
		return nil, fmt.Errorf("--dns-server: %w", err)
	}
	dialer, err := newDialer(s.Proxy, resolver.dns)
	if err != nil {
		return nil, fmt.Errorf("--proxy: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	c := &Client{
		allowHTTP: s.AllowHTTP,
		now:       s.Now,
		tls:       config,
		resolver:  resolver,
		dialer:    dialer,
		pool:      newPool(min(FileLimit()/4, maxIdleConns)),
		stop:      stop,
	}
	c.sweeper.Go(func() {
		ticker := time.NewTicker(sweepInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				c.sweep()
			case <-ctx.Done():
				return
			}
		}
	})
	return c, nil
}

// Close closes the idle connections. A send under way finishes, and then closes its own.
func (c *Client) Close() {
	c.stop()
	c.sweeper.Wait()
	c.pool.close()
}

// sweep frees what endpoints that went quiet have left behind.
func (c *Client) sweep() {
	now := c.now()
	c.pool.sweep(now)
	c.resolver.sweep(now)
	c.tokens.sweep(now)
}

// CheckURL decides whether an endpoint may be given this URL, and returns its normal form. The error is for
// the customer, to be put after the field's name.
func (c *Client) CheckURL(ctx context.Context, raw string, blockedHosts []string) (normalized string, err error) {
	l, err := c.admit(raw, blockedHosts)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if _, err := c.resolver.lookUp(ctx, l); err != nil {
		return "", err
	}
	return l.String(), nil
}

// admit makes the checks that need no lookup.
func (c *Client) admit(raw string, blockedHosts []string) (location, error) {
	l, err := parseURL(raw)
	switch {
	case err != nil:
		return l, err
	case l.scheme == "http" && !c.allowHTTP:
		return l, errors.New("must start with https://; plain http is not allowed")
	case l.blockedBy(blockedHosts):
		return l, fmt.Errorf("must not point to %s, which is a blocked host", l.host)
	}
	return l, nil
}
