package egress

import (
	"net/url"
	"strings"
	"testing"
)

// These tests open no socket.

var longestURL = "https://example.test/" + strings.Repeat("a", maxURLBytes-len("https://example.test/"))

var normalForms = map[string]string{
	"HTTPS://Example.TEST":                "https://example.test/",
	"https://example.test:443?a=1":        "https://example.test/?a=1",
	"http://example.test:80/":             "http://example.test/",
	"https://example.test:80/":            "https://example.test:80/",
	"https://example.test:08443/":         "https://example.test:8443/",
	"https://example.test:/":              "https://example.test/",
	"https://example.test./":              "https://example.test./",
	"https://example.test/h?b=2&a=1&a=3":  "https://example.test/h?b=2&a=1&a=3",
	"https://example.test//A/../%2f{|}?%": "https://example.test//A/../%2f{|}?%",
	"https://example.test/ü@x?":           "https://example.test/ü@x?",
	"https://ab_cd.example.test":          "https://ab_cd.example.test/",
	"https://r3---sn.example.test":        "https://r3---sn.example.test/",
	"https://receiver":                    "https://receiver/",
	"https://Bücher.example.test":         "https://xn--bcher-kva.example.test/",
	"https://faß.test":                    "https://xn--fa-hia.test/",
	"https://1.example.test":              "https://1.example.test/",
	"https://①②⑦。０。０。１":                   "https://127.0.0.1/",
	"https://127.0.0.1.":                  "https://127.0.0.1/",
	"https://[0:0:0:0:0:0:0:1]:443":       "https://[::1]/",
	"https://[::FFFF:7f00:1]:8443":        "https://[::ffff:127.0.0.1]:8443/",
	longestURL:                            longestURL,
}

var badURLs = map[string][]string{
	"https://":      {"", "example.test/h", "ftp://example.test", "https:/example.test", "//example.test"},
	"2,048":         {longestURL + "a", "https://ü" + longestURL[10:]},
	"whitespace":    {" https://a.test", "https://a.test/\n", "https://a.test/a b", "https://a.test/\u00a0", "https://a.test/\r\nX: y"},
	"invisible":     {"https://a.test/\x00", "https://a.test/\xff", "https://a\u200b.test/", "\ufeffhttps://a.test"},
	"backslash":     {`https://a.test\@b.test`},
	"fragment":      {"https://a.test/#", "https://a.test#@b.test"},
	"user name":     {"https://me:secret@a.test", "https://@a.test"},
	"port":          {"https://a.test:0", "https://a.test:65536", "https://a.test:+1", "https://a.test:x"},
	"have a host":   {"https://", "https:///h", "https://:443"},
	"%25":           {"https://a.test/100%"},
	"brackets":      {"https://[::1", "https://[fe80::1%25eth0]", "https://[127.0.0.1]", "https://::1/", "https://[::1]x"},
	"host name":     {"https://a..test", "https://.a.test", "https://%31.test", "https://a／b.test", "https://*.test", "https://" + strings.Repeat("a", 64)},
	"four numbers":  {"https://2130706433", "https://0x7f000001", "https://0X7F.1", "https://127.1", "https://0", "https://1.2.3.256", "https://a.1"},
	"leading zeros": {"https://0177.0.0.1", "https://127.000.000.001"},
}

func TestNormalFormChangesOnlySchemeHostAndPort(t *testing.T) {
	for raw, want := range normalForms {
		if got, err := Normalize(raw); got != want {
			t.Errorf("%s: got %q, %v; want %q", raw, got, err, want)
		}
	}
}

func TestBadURLsAreRefusedWithTheirCause(t *testing.T) {
	for cause, urls := range badURLs {
		for _, raw := range urls {
			_, err := Normalize(raw)
			wantError(t, raw, err, cause)
		}
	}
}

func TestBlockListCoversSubdomainsInAnySpelling(t *testing.T) {
	list := []string{"", "Blocked.TEST.", "bücher.test", " *.wild.test", "192.0.2.1", "2001:DB8::1"}
	for host, want := range map[string]bool{
		"blocked.test": true, "a.b.BLOCKED.test.": true, "xn--bcher-kva.test": true, "x.Bücher.test": true,
		"a.wild.test": true, "[::ffff:192.0.2.1]": true, "[2001:db8:0::1]": true,
		"unblocked.test": false, "blocked.test.example": false, "test": false, "192.0.2.10": false,
	} {
		l, err := parseURL("https://" + host)
		if got := l.blockedBy(list); err != nil || got != want {
			t.Errorf("%s: blocked %v, %v; want %v", host, got, err, want)
		}
	}
}

func FuzzNormalFormIsStableAndReadAlikeByNetURL(f *testing.F) {
	for raw := range normalForms {
		f.Add(raw)
	}
	for _, urls := range badURLs {
		for _, raw := range urls {
			f.Add(raw)
		}
	}
	f.Fuzz(func(t *testing.T, raw string) {
		l, err := parseURL(raw)
		if err != nil {
			return
		}
		normal := l.String()
		if again, err := parseURL(normal); again != l {
			t.Fatalf("%q became %q, then %q, %v", raw, normal, again, err)
		}
		if u, err := url.Parse(normal); err != nil || u.Hostname() != l.host || u.User != nil {
			t.Fatalf("net/url reads %q as %#v, %v", normal, u, err)
		}
		if strings.ContainsFunc(l.requestTarget()+l.authority(), func(r rune) bool { return r <= ' ' || r > '~' }) {
			t.Fatalf("%q would break the request's head", normal)
		}
	})
}
