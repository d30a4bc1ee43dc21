package egress

import (
	"errors"
	"net/netip"
)

// Guard decides which addresses may be dialled. Its zero value allows the public ones only.
type Guard struct {
	// Allow lists the non-public ranges that the operator has opened.
	Allow []netip.Prefix
}

type rule struct {
	prefix  netip.Prefix
	refusal error
}

func refuse(prefix, kind string) rule {
	return rule{netip.MustParsePrefix(prefix), errors.New(kind)}
}

// rules follows IANA's special-purpose address registries. The first match names the refusal.
var rules = []rule{
	refuse("0.0.0.0/8", "an unspecified address (RFC 791)"),
	refuse("10.0.0.0/8", "a private address (RFC 1918)"),
	refuse("100.64.0.0/10", "a carrier's shared address (RFC 6598)"),
	refuse("127.0.0.0/8", "a loopback address (RFC 1122)"),
	refuse("168.63.129.16/32", "a cloud platform's internal address"), // Azure's host agent; public on paper
	refuse("169.254.0.0/16", "a link-local address (RFC 3927)"),
	refuse("172.16.0.0/12", "a private address (RFC 1918)"),
	refuse("192.0.0.0/24", "a protocol's reserved address (RFC 6890)"),
	refuse("192.0.2.0/24", "a documentation address (RFC 5737)"),
	refuse("192.88.99.0/24", "a 6to4 relay address (RFC 7526)"),
	refuse("192.168.0.0/16", "a private address (RFC 1918)"),
	refuse("198.18.0.0/15", "a benchmarking address (RFC 2544)"),
	refuse("198.51.100.0/24", "a documentation address (RFC 5737)"),
	refuse("203.0.113.0/24", "a documentation address (RFC 5737)"),
	refuse("224.0.0.0/4", "a multicast address (RFC 5771)"),
	refuse("240.0.0.0/4", "a reserved address (RFC 1112)"),

	refuse("::/128", "an unspecified address (RFC 4291)"),
	refuse("::1/128", "a loopback address (RFC 4291)"),
	refuse("2001::/23", "a protocol's reserved address (RFC 2928)"),
	refuse("2001:db8::/32", "a documentation address (RFC 3849)"),
	refuse("2002::/16", "a 6to4 address (RFC 3056)"),
	refuse("3fff::/20", "a documentation address (RFC 9637)"),
	refuse("fc00::/7", "a private address (RFC 4193)"),
	refuse("fe80::/10", "a link-local address (RFC 4291)"),
	refuse("ff00::/8", "a multicast address (RFC 4291)"),
}

var (
	globalUnicast = netip.MustParsePrefix("2000::/3")
	nat64         = netip.MustParsePrefix("64:ff9b::/96")
)

// Check returns nil if addr may be dialled. The error names the kind of address and never the address,
// which may be one that the endpoint's owner is not meant to learn.
func (g Guard) Check(addr netip.Addr) error {
	if !addr.IsValid() {
		return errors.New("an invalid address")
	}
	if addr.Zone() != "" {
		return errors.New("an address with a zone (RFC 4007)")
	}
	addr = addr.Unmap()
	for _, prefix := range g.Allow {
		if prefix.Contains(addr) {
			return nil
		}
	}
	if nat64.Contains(addr) {
		return g.Check(netip.AddrFrom4([4]byte(addr.AsSlice()[12:])))
	}
	for _, r := range rules {
		if r.prefix.Contains(addr) {
			return r.refusal
		}
	}
	if addr.Is6() && !globalUnicast.Contains(addr) {
		return errors.New("a reserved address (RFC 4291)")
	}
	return nil
}
