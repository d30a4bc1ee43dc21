package egress

import (
	"crypto/tls"
	"strings"
	"testing"

	"github.com/hookline-dev/hookline/internal/testnet"
	"github.com/hookline-dev/hookline/internal/webhook"
)

func upTo(version uint16) testnet.Option {
	return testnet.WithTLS(func(c *tls.Config) { c.MinVersion, c.MaxVersion = tls.VersionTLS10, version })
}

func TestTLSFailuresSayWhatToFix(t *testing.T) {
	f := setUp(t)
	for words, option := range map[string]testnet.Option{
		"TLS 1.2 or newer":   upTo(tls.VersionTLS11),
		"expired":            testnet.WithCert(f.ca.Expired(host)),
		"another host":       testnet.WithCert(f.ca.Server("other.test", private)),
		"trusted authority":  testnet.WithCert(testnet.NewCA(t).Server(host)),
		"client certificate": testnet.WithClientCA(f.ca),
	} {
		receiver := testnet.NewReceiver(t, f.ca, option)
		wantResult(t, f.send(f.target(receiver.NamedURL(host, "/"))), webhook.NetworkError, 0, words)
		wantCount(t, "requests", receiver.Count(), 0)
	}
	wantResult(t, f.send(f.target("https://"+testnet.NewReceiver(t, nil).Addr())), webhook.NetworkError, 0, "does not speak TLS")
}

func TestANewConnectionResumesTheSession(t *testing.T) {
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		f := setUp(t)
		receiver := testnet.NewReceiver(t, f.ca, upTo(version))
		for _, resumed := range []bool{false, true} {
			f.deliver(f.target(receiver.NamedURL(host, "/")))
			if got := receiver.Next().TLS; got.DidResume != resumed || got.Version != version {
				t.Errorf("%s: resumed %v, want %v", tls.VersionName(got.Version), got.DidResume, resumed)
			}
			receiver.CloseConnections()
		}
	}
}

func TestAnEndpointsCertificatesServeNoOtherEndpoint(t *testing.T) {
	f := setUp(t)
	own := testnet.NewCA(t)
	receiver := testnet.NewReceiver(t, own, testnet.WithClientCA(own))
	with := func(id string, certs *webhook.TLS) *Target {
		return f.Target(Destination{EndpointID: id, URL: receiver.NamedURL(host, "/"), TLS: certs, Limits: lenient})
	}
	for _, name := range []string{"first", "renewed"} {
		cert := own.Client(name)
		certs := &webhook.TLS{ClientCert: cert.CertPEM, ClientKey: cert.KeyPEM, CA: own.PEM}
		for _, id := range []string{"wh_1", "wh_1", "wh_2"} {
			f.deliver(with(id, certs))
			if got := receiver.Next().TLS.PeerCertificates[0].Subject.CommonName; got != name {
				t.Errorf("%s showed %q, want %q", id, got, name)
			}
		}
	}
	wantCount(t, "connections", receiver.Connections(), 4)
	wantResult(t, f.send(with("wh_3", nil)), webhook.NetworkError, 0, "trusted authority")
	wantResult(t, f.send(with("wh_3", &webhook.TLS{CA: own.PEM})), webhook.NetworkError, 0, "client certificate")
	wantResult(t, f.send(with("wh_3", &webhook.TLS{CA: "junk"})), webhook.Blocked, 0, "ca holds no")
}

func TestCheckTLSTakesPEMAsEditorsSaveItAndNamesWhatIsWrong(t *testing.T) {
	ca := testnet.NewCA(t)
	cert, other := ca.Client("a"), ca.Client("b")
	windows := func(pem string) string { return "\ufeff " + strings.ReplaceAll(pem, "\n", "\r\n") }
	for words, certs := range map[string]webhook.TLS{
		"":                {ClientCert: windows(cert.CertPEM), ClientKey: windows(cert.KeyPEM), CA: windows(ca.PEM)},
		"both or neither": {ClientCert: cert.CertPEM},
		"does not match":  {ClientCert: cert.CertPEM, ClientKey: other.KeyPEM},
		"switched":        {ClientCert: cert.KeyPEM, ClientKey: cert.CertPEM},
		"ca holds no":     {CA: cert.KeyPEM},
		"64 KiB":          {CA: strings.Repeat(ca.PEM, 200)},
	} {
		wantError(t, words, CheckTLS(certs), words)
	}
}
