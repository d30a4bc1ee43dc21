package testbinary

import (
	"slices"
	"testing"

	"github.com/hookline-dev/hookline/internal/testnet"
	"github.com/hookline-dev/hookline/internal/testserver"
)

// Server is `hookline serve` with the keys of package testserver. It trusts CA, resolves names through DNS, and may
// send to 127.0.0.1 only.
type Server struct {
	testserver.Caller // the admin key; it and its copies follow a restart
	*Process          // the latest start

	Data  string
	Env   []string // for the next start: the keys, the data and the network, as HOOKLINE_ variables; the last of a name wins
	Flags []string // for the next start; they win over Env
	CA    *testnet.CA
	DNS   *testnet.DNS

	t testing.TB
}

// Serve starts a server on a free loopback port. An empty URL means SQLite.
func Serve(t testing.TB, databaseURL string, flags ...string) *Server {
	t.Helper()
	s := New(t, databaseURL, flags...)
	s.Start()
	return s
}

// New is Serve without the start.
func New(t testing.TB, databaseURL string, flags ...string) *Server {
	t.Helper()
	s := &Server{
		Caller: testserver.NewCaller(t, "", testserver.AdminKey),
		Data:   t.TempDir(), Flags: flags, CA: testnet.NewCA(t), DNS: testnet.NewDNS(t), t: t,
	}
	s.Env = []string{
		"HOOKLINE_LISTEN=127.0.0.1:0", "HOOKLINE_DATA=" + s.Data, "HOOKLINE_DATABASE=" + databaseURL,
		"HOOKLINE_ADMIN_KEY=" + testserver.AdminKey, "HOOKLINE_PUBLISH_KEY=" + testserver.PublishKey,
		"HOOKLINE_GATEWAY_KEY=" + testserver.GatewayKey, "HOOKLINE_SECRET_KEY=" + testserver.SecretKey,
		"HOOKLINE_ALLOW_NET=127.0.0.1/32", "HOOKLINE_DNS_SERVER=" + s.DNS.Addr(), "HOOKLINE_CA_FILE=" + s.CA.File,
	}
	return s
}

// Node starts another server on the same PostgreSQL, with these flags besides the first one's.
func (s *Server) Node(flags ...string) *Server {
	s.t.Helper()
	node := *s
	node.Caller, node.Env, node.Flags = testserver.NewCaller(s.t, "", testserver.AdminKey), slices.Clone(s.Env), slices.Concat(s.Flags, flags)
	node.Start()
	return &node
}

// Start starts the server on the same data and a new port, and waits until it listens. Call Stop or Kill first.
func (s *Server) Start() {
	s.t.Helper()
	s.Process = s.Launch(append([]string{"serve"}, s.Flags...)...)
	s.MoveTo(s.Listening())
}

// Launch starts any command line with the server's Env, such as a start that should fail or a command on its data.
func (s *Server) Launch(args ...string) *Process {
	s.t.Helper()
	cmd := Command(s.t, args...)
	cmd.Env = append(cmd.Env, s.Env...)
	return Start(s.t, cmd)
}

// Run runs a client command against the server, with the admin key.
func (s *Server) Run(args ...string) Result {
	s.t.Helper()
	cmd := Command(s.t, args...)
	cmd.Env = append(cmd.Env, "HOOKLINE_SERVER="+s.URL(), "HOOKLINE_KEY="+testserver.AdminKey)
	return Start(s.t, cmd).Wait()
}

// Receiver starts an HTTPS receiver that the server trusts.
func (s *Server) Receiver(options ...testnet.Option) *testnet.Receiver {
	s.t.Helper()
	return testnet.NewReceiver(s.t, s.CA, options...)
}

// Listening waits until `serve` has logged its address, in either format, and gives it.
func (p *Process) Listening() string {
	p.t.Helper()
	return p.Await(`listening\W+url\W+(http[^\s"]+)[\s"]`)[1]
}
