package load

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"time"

	"github.com/miekg/dns"
)

// Hosts is the number of named receivers. Each has a loopback address of its own.
const Hosts = 200

const domain = "receivers.test"

var loopback = net.IPv4(127, 0, 0, 1)

func hostName(i int) string { return fmt.Sprintf("host-%d.%s", i, domain) }
func hostIP(i int) net.IP   { return net.IPv4(127, 0, 1, byte(1+i)) }

// serveNames answers for the named receivers, and for nothing else, until conn is closed.
func serveNames(conn net.PacketConn) {
	addresses := make(map[string]net.IP, Hosts)
	for i := range Hosts {
		addresses[dns.Fqdn(hostName(i))] = hostIP(i)
	}
	_ = dns.ActivateAndServe(nil, conn, dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		reply, question := new(dns.Msg).SetReply(query), query.Question[0]
		reply.Authoritative = true
		if ip, known := addresses[question.Name]; !known {
			reply.Rcode = dns.RcodeNameError
		} else if question.Qtype == dns.TypeA {
			header := dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET, Ttl: 60}
			reply.Answer = []dns.RR{&dns.A{Hdr: header, A: ip}}
		}
		_ = w.WriteMsg(reply)
	}))
}

// newCertificate makes one self-signed certificate for every receiver.
func newCertificate() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().Add(24 * time.Hour),
		IPAddresses: []net.IP{loopback},
		DNSNames:    []string{"*." + domain},
	}
	template.Subject.CommonName = "Benchmark receiver"
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
