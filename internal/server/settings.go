package server

import (
	"fmt"
	"log/slog"
	"net/netip"
	"time"

	"github.com/hookline-dev/hookline/internal/disk"
)

// Settings is all that an operator can choose. The tags make each a flag of `hookline serve`.
type Settings struct {
	Listen    string `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Where the API and the portal listen. The default is 127.0.0.1:8080."`
	TLSCert   string `name:"tls-cert" placeholder:"FILE" and:"tls" help:"Serve HTTPS with this PEM certificate."`
	TLSKey    string `name:"tls-key" placeholder:"FILE" and:"tls" help:"The certificate's key."`
	PublicURL string `placeholder:"URL" help:"The address that portal links show. The default is the listening address."`

	Data     string `default:"./hookline-data" placeholder:"DIR" help:"Where SQLite and generated keys live. The default is ./hookline-data."`
	Database string `placeholder:"URL" help:"A postgres:// URL, in place of SQLite. It needs --admin-key and --secret-key."`

	AdminKey   []string `placeholder:"KEY" help:"May do everything; 24 characters or more. The default is made into admin.key."`
	PublishKey []string `placeholder:"KEY" help:"May only publish."`
	GatewayKey []string `placeholder:"KEY" help:"May only call workspace routes and make portal links, for any workspace."`
	SecretKey  []string `placeholder:"KEY" help:"Seals stored secrets; 32 bytes in base64. The first seals, and all open. The default is made into secret.key."`

	AllowNet         []Network `placeholder:"CIDR" help:"A non-public range that endpoints may use."`
	AllowHTTP        bool      `name:"allow-http" help:"Let endpoints use plain HTTP."`
	OperatorAllowNet []Network `placeholder:"CIDR" help:"The same, HTTP included, for the _operator workspace alone."`
	DNSServer        string    `name:"dns-server" placeholder:"HOST:PORT" help:"The resolver for outgoing requests. The default is the system's."`
	CAFile           string    `name:"ca-file" placeholder:"FILE" help:"PEM roots to trust beside the system's."`
	Proxy            string    `placeholder:"URL" help:"An http:// (CONNECT) or socks5:// proxy for outgoing requests."`

	SMTPURL  string `name:"smtp-url" placeholder:"URL" help:"The mail server: smtp:// (STARTTLS, required off loopback) or smtps://."`
	MailFrom string `placeholder:"ADDRESS" help:"The sender of mail to customers."`

	OutboxSettings

	Paused        bool   `help:"Accept events and send none, until 'hookline resume'."`
	MetricsListen string `placeholder:"HOST:PORT" help:"Also serve /metrics here, with no key."`
	DebugListen   string `placeholder:"HOST:PORT" help:"Serve Go profiles here, with no key. Keep it on loopback."`

	Now         func() time.Time                     `kong:"-"` // nil is time.Now
	Log         *slog.Logger                         `kong:"-"`
	MeasureDisk func(dir string) (disk.Space, error) `kong:"-"` // nil is disk.Measure
}

// Network is a range of addresses. A lone address is a range of one.
type Network struct{ netip.Prefix }

// UnmarshalText reads the range.
func (n *Network) UnmarshalText(text []byte) error {
	if addr, err := netip.ParseAddr(string(text)); err == nil {
		n.Prefix = netip.PrefixFrom(addr, addr.BitLen())
	} else if n.Prefix, err = netip.ParsePrefix(string(text)); err != nil {
		return fmt.Errorf("%q is not a range: write it as 10.1.0.0/16", text)
	}
	return nil
}

func prefixes(networks []Network) []netip.Prefix {
	list := make([]netip.Prefix, len(networks))
	for i, n := range networks {
		list[i] = n.Masked()
	}
	return list
}
