package egress

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"testing"

	"github.com/hookline-dev/hookline/internal/webhook"
)

// BenchmarkSend posts 1 KB over warm TLS connections. The receiver shares the process, and costs both
// clients the same.
func BenchmarkSend(b *testing.B) {
	f := setUp(b)
	url, _ := f.raw(func(p peer) { p.answerAll(ok) })
	body := bytes.Repeat([]byte("x"), 1024)
	headers := []webhook.Header{
		{Name: "Content-Type", Value: "application/json"},
		{Name: "User-Agent", Value: "Hookline/1"},
		{Name: "Webhook-Id", Value: "evt_01h455vb4pex5vsknk084sn02q"},
		{Name: "Webhook-Timestamp", Value: "1614265330"},
		{Name: "Webhook-Signature", Value: "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="},
	}
	run := func(name string, send func(context.Context) bool) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetParallelism(8)
			ctx := b.Context()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if !send(ctx) {
						b.Error("not delivered")
						return
					}
				}
			})
		})
	}

	target := f.target(url)
	run("egress", func(ctx context.Context) bool { return target.Send(ctx, headers, body).Outcome == webhook.Delivered })

	transport := &http.Transport{
		TLSClientConfig:     &tls.Config{RootCAs: f.ca.Pool, DynamicRecordSizingDisabled: true},
		MaxIdleConnsPerHost: 1024,
		DisableCompression:  true,
	}
	defer transport.CloseIdleConnections()
	run("http.Transport", func(ctx context.Context) bool {
		ctx, cancel := context.WithTimeout(ctx, defaultTimeout)
		defer cancel()
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
		for _, h := range headers {
			request.Header.Set(h.Name, h.Value)
		}
		response, err := transport.RoundTrip(request)
		if err != nil {
			return false
		}
		_, _ = io.Copy(io.Discard, response.Body)
		return response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}
