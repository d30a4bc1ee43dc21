package egress

import (
	"slices"
	"strings"
	"testing"

	"github.com/hookline-dev/hookline/internal/testnet"
	"github.com/hookline-dev/hookline/internal/webhook"
)

func eachProxy(t *testing.T, test func(*testing.T, *testnet.Proxy)) {
	t.Helper()
	t.Run("CONNECT", func(t *testing.T) { test(t, testnet.NewConnectProxy(t)) })
	t.Run("SOCKS5", func(t *testing.T) { test(t, testnet.NewSOCKSProxy(t)) })
}

func TestTheProxyIsAskedOnlyForCheckedAddresses(t *testing.T) {
	eachProxy(t, func(t *testing.T, proxy *testnet.Proxy) {
		f := setUp(t, func(s *Settings) { s.Proxy = proxy.URL() })
		receiver := testnet.NewReceiver(t, f.ca)
		target := f.target(receiver.NamedURL(host, "/"))
		f.deliver(target)
		f.deliver(target)
		wantResult(t, f.send(f.target(f.twin(receiver, private).URL("/"))), webhook.Blocked, 0, "loopback")
		if asked := proxy.All(); !slices.Equal(asked, []string{receiver.Addr()}) || receiver.Next().TLS.ServerName != host {
			t.Errorf("the proxy was asked for %q", asked)
		}
		receiver.Close()
		wantResult(t, f.send(target), webhook.NetworkError, 0, "could not reach the host")
	})
}

func TestTimeSpentBeforeTheProxyIsATimeoutAndNotOurFailure(t *testing.T) {
	eachProxy(t, func(t *testing.T, proxy *testnet.Proxy) {
		f := setUp(t, func(s *Settings) { s.Proxy = proxy.URL() })
		late := Destination{URL: testnet.NewReceiver(t, f.ca).URL("/"), Timeout: -1, Limits: lenient}
		wantResult(t, f.send(f.Target(late)), webhook.Timeout, 0, "connecting")
	})
}

func TestAProxyThatIsDownOrRefusesUsIsOurOwnFailure(t *testing.T) {
	eachProxy(t, func(t *testing.T, proxy *testnet.Proxy) {
		wantLocal := func(url, words string) {
			f := setUp(t, func(s *Settings) { s.Proxy = url })
			receiver := testnet.NewReceiver(t, f.ca)
			if got := f.send(f.target(receiver.URL("/"))); !got.Local || !strings.Contains(got.Error, words) {
				t.Errorf("got %+v, want %q", got, words)
			}
			wantCount(t, "connections", receiver.Connections(), 0)
		}
		wantLocal(strings.Replace(proxy.URL(), "@", "wrong@", 1), "credentials")
		proxy.Cut()
		wantLocal(proxy.URL(), "proxy could not be reached")
	})
}
