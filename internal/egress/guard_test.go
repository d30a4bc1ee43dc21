package egress

import (
	"net/netip"
	"strings"
	"testing"
)

// These tests open no socket.

// special holds IANA's special-purpose blocks that are not globally reachable or that tunnel elsewhere,
// with multicast and the IPv6 space outside 2000::/3.
var special = strings.Fields(`
	0.0.0.0/8 0.0.0.0/32 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
	192.0.0.0/29 192.0.0.8/32 192.0.0.9/32 192.0.0.10/32 192.0.0.170/32 192.0.0.171/32 192.0.2.0/24
	192.88.99.0/24 192.88.99.2/32 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/4
	240.0.0.0/4 255.255.255.255/32 168.63.129.16/32
	::/128 ::1/128 ::/96 ::ffff:0:0:0/96 64:ff9b:1::/48 100::/64 100:0:0:1::/64 2001::/23 2001::/32 2001:1::1/128
	2001:1::2/128 2001:1::3/128 2001:2::/48 2001:3::/32 2001:4:112::/48 2001:10::/28 2001:20::/28 2001:30::/28
	2001:db8::/32 2002::/16 3fff::/20 5f00::/16 fc00::/7 fe80::/10 fec0::/10 ff00::/8 1000::/4 4000::/2 8000::/1`)

func lastAddr(p netip.Prefix) netip.Addr {
	b := p.Addr().AsSlice()
	for bit := p.Bits(); bit < len(b)*8; bit++ {
		b[bit/8] |= 0x80 >> (bit % 8)
	}
	addr, _ := netip.AddrFromSlice(b)
	return addr
}

// spellings adds the IPv6 addresses that lead to an IPv4 one.
func spellings(addr netip.Addr) []netip.Addr {
	if addr.Is6() {
		return []netip.Addr{addr}
	}
	return []netip.Addr{addr, netip.MustParseAddr("::ffff:" + addr.String()), netip.MustParseAddr("64:ff9b::" + addr.String())}
}

func TestGuardRefusesBothEndsOfEverySpecialBlockWithoutShowingThem(t *testing.T) {
	for _, block := range special {
		prefix := netip.MustParsePrefix(block)
		for _, addr := range append(spellings(prefix.Addr()), spellings(lastAddr(prefix))...) {
			if err := (Guard{}).Check(addr); err == nil || strings.Contains(err.Error(), prefix.Addr().String()) {
				t.Errorf("%v of %s: %v", addr, block, err)
			}
		}
	}
}

func TestGuardPassesTheNeighboursOfSpecialBlocks(t *testing.T) {
	for text := range strings.FieldsSeq(`
		1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 169.253.255.255 169.255.0.0
		172.15.255.255 172.32.0.0 191.255.255.255 192.0.1.0 192.0.1.255 192.0.3.0 192.88.98.255 192.88.100.0
		192.167.255.255 192.169.0.0 198.17.255.255 198.20.0.0 198.51.99.255 198.51.101.0 203.0.112.255 203.0.114.0
		223.255.255.255 168.63.129.15 168.63.129.17 192.31.196.1 192.52.193.1 192.175.48.1
		2000:: 2001:200:: 2001:db7:ffff:: 2001:db9:: 2001:ffff:: 2003:: 2620:4f:8000::1 3ffe:ffff:: 3fff:1000::`) {
		for _, addr := range spellings(netip.MustParseAddr(text)) {
			if err := (Guard{}).Check(addr); err != nil {
				t.Errorf("%v: %v", addr, err)
			}
		}
	}
}

func TestGuardOpensOnlyTheAllowedRanges(t *testing.T) {
	guard := Guard{Allow: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16"), netip.MustParsePrefix("fe80::/10")}}
	for addr, want := range map[string]string{
		"10.1.2.3": "", "::ffff:10.1.2.3": "", "fe80::1": "",
		"10.2.0.0": "private", "127.0.0.1": "loopback", "169.254.169.254": "link-local", "fe80::1%eth0": "zone",
	} {
		wantError(t, addr, guard.Check(netip.MustParseAddr(addr)), want)
	}
	wantError(t, "the zero address", guard.Check(netip.Addr{}), "invalid")
}
