package egress

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

const (
	maxURLBytes  = 2048
	maxHostBytes = 253
)

var defaultPorts = map[string]uint16{"http": 80, "https": 443}

// A location is a URL that passed the rules, in its normal form.
type location struct {
	scheme string
	host   string     // lower-case ASCII, with no brackets
	addr   netip.Addr // valid when the host is an address
	port   uint16
	target string // path and query, as given
}

// Normalize checks the form of an endpoint's URL. It returns it with the scheme and host in lower case,
// the host in punycode, no default port and / for an empty path; the path and query stay as given.
func Normalize(raw string) (string, error) {
	l, err := parseURL(raw)
	if err != nil {
		return "", err
	}
	return l.String(), nil
}

func (l location) String() string { return l.origin() + l.target }

func (l location) origin() string { return l.scheme + "://" + l.authority() }

func (l location) authority() string {
	host := l.host
	if l.addr.Is6() {
		host = "[" + host + "]"
	}
	if l.port == defaultPorts[l.scheme] {
		return host
	}
	return host + ":" + strconv.Itoa(int(l.port))
}

// requestTarget escapes only the bytes outside ASCII, which a request line cannot carry.
func (l location) requestTarget() string {
	var b strings.Builder
	for _, c := range []byte(l.target) {
		if c < utf8.RuneSelf {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	return b.String()
}

var errURLTooLong = errors.New("must be at most 2,048 bytes long")

// parseURL cuts the URL itself, since net/url would escape the path anew.
func parseURL(raw string) (location, error) {
	var l location
	if err := checkCharacters(raw); err != nil {
		return l, err
	}
	scheme, rest, found := strings.Cut(raw, "://")
	if l.scheme = strings.ToLower(scheme); !found || defaultPorts[l.scheme] == 0 {
		return l, errors.New("must start with https://, as in https://example.com/webhooks")
	}
	authority := rest
	if end := strings.IndexAny(rest, "/?"); end >= 0 {
		authority, l.target = rest[:end], rest[end:]
	}
	if !strings.HasPrefix(l.target, "/") {
		l.target = "/" + l.target
	}
	if err := l.setAuthority(authority); err != nil {
		return l, err
	}
	path, _, _ := strings.Cut(l.target, "?")
	if _, err := url.PathUnescape(path); err != nil {
		return l, errors.New("has a % in its path that starts no escape; write it as %25")
	}
	if len(l.String()) > maxURLBytes {
		return l, errURLTooLong
	}
	return l, nil
}

func checkCharacters(raw string) error {
	switch {
	case len(raw) > maxURLBytes:
		return errURLTooLong
	case strings.ContainsFunc(raw, unicode.IsSpace):
		return errors.New("must not contain whitespace; remove it, or write a space as %20")
	case !utf8.ValidString(raw) || strings.ContainsFunc(raw, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf) }):
		return errors.New("must not contain invisible or invalid characters; type it again")
	case strings.Contains(raw, `\`):
		return errors.New("must not contain a backslash; use /, or write it as %5C")
	case strings.Contains(raw, "#"):
		return errors.New("must not have a fragment; remove the # and what follows, or write it as %23")
	}
	return nil
}

func (l *location) setAuthority(authority string) error {
	if strings.Contains(authority, "@") {
		return errors.New("must not contain a user name or password; send them in an Authorization header")
	}
	host := authority
	l.port = defaultPorts[l.scheme]
	if colon := strings.LastIndexByte(authority, ':'); colon > strings.LastIndexByte(authority, ']') {
		host = authority[:colon]
		if text := authority[colon+1:]; text != "" {
			port, err := strconv.ParseUint(text, 10, 16)
			if err != nil || port == 0 {
				return errors.New("must have a port from 1 to 65535, or none")
			}
			l.port = uint16(port)
		}
	}
	var err error
	l.host, l.addr, err = parseHost(host)
	return err
}

var (
	// Underscores and hyphens in any place break the rules for host names, yet such hosts exist.
	toASCII = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))

	hostName = regexp.MustCompile(`^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*\.?$`)
	// Browsers and libc read such a host as IPv4: 2130706433, 0x7f.1, 0177.0.0.1.
	endsInNumber = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)\.?$`)
)

func parseHost(host string) (string, netip.Addr, error) {
	var none netip.Addr
	if host == "" {
		return "", none, errors.New("must have a host, as in https://example.com/webhooks")
	}
	if inner, bracketed := strings.CutPrefix(host, "["); bracketed {
		inner, closed := strings.CutSuffix(inner, "]")
		addr, err := netip.ParseAddr(inner)
		if !closed || err != nil || !addr.Is6() || addr.Zone() != "" {
			return "", none, errors.New("must have an IPv6 address, with no zone, between its brackets")
		}
		return addr.String(), addr, nil
	}
	name, err := toASCII.ToASCII(host)
	bare := strings.TrimSuffix(name, ".")
	if err != nil || !hostName.MatchString(name) || len(bare) > maxHostBytes {
		return "", none, errors.New("must have a valid host name, such as example.com, or an IPv6 address in brackets")
	}
	if !endsInNumber.MatchString(name) {
		return name, none, nil
	}
	addr, err := netip.ParseAddr(bare)
	if err != nil {
		return "", none, errors.New("must write an IPv4 address as four numbers from 0 to 255, with no leading zeros")
	}
	return bare, addr, nil
}

// blockedBy reports whether the host is one of hosts, or lies under one.
func (l location) blockedBy(hosts []string) bool {
	own := comparableHost(l.host, l.addr)
	for _, entry := range hosts {
		entry = strings.TrimLeft(strings.TrimSpace(entry), "*.")
		addr, err := netip.ParseAddr(entry)
		if err != nil {
			if entry, addr, err = parseHost(entry); err != nil {
				continue // no URL that passed the rules can have this host
			}
		}
		if blocked := comparableHost(entry, addr); own == blocked || strings.HasSuffix(own, "."+blocked) {
			return true
		}
	}
	return false
}

func comparableHost(host string, addr netip.Addr) string {
	if addr.IsValid() {
		return addr.Unmap().String()
	}
	return strings.TrimSuffix(host, ".")
}
