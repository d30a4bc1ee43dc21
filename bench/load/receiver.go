package load

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

// Receiver stands for every endpoint: an HTTPS server, and the DNS server that names it.
type Receiver struct {
	Certificate []byte // PEM, for the sender to trust
	DNSServer   string

	address string   // on 127.0.0.1
	named   []string // host and port
	runs    atomic.Pointer[[]*Run]
	closed  chan struct{}
	sockets []io.Closer
	serving sync.WaitGroup
}

// NewReceiver starts a receiver on 127.0.0.1 and, if named, on the addresses of [Hosts] names.
func NewReceiver(named bool) (*Receiver, error) {
	r := &Receiver{closed: make(chan struct{})}
	r.runs.Store(new([]*Run))
	if err := r.listen(named); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Receiver) listen(named bool) error {
	certificate, err := newCertificate()
	if err != nil {
		return err
	}
	r.Certificate = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})

	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: loopback})
	if err != nil {
		return err
	}
	r.sockets, r.DNSServer = append(r.sockets, conn), conn.LocalAddr().String()
	r.serving.Go(func() { serveNames(conn) })

	config := &tls.Config{Certificates: []tls.Certificate{certificate}}
	if r.address, err = r.serve(loopback.String(), loopback, config); err != nil || !named {
		return err
	}
	for i := range Hosts {
		address, err := r.serve(hostName(i), hostIP(i), config)
		if err != nil {
			return err
		}
		r.named = append(r.named, address)
	}
	return nil
}

// serve listens on a free port of ip, and returns host with that port.
func (r *Receiver) serve(host string, ip net.IP, config *tls.Config) (string, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: ip})
	if err != nil {
		return "", err
	}
	r.sockets = append(r.sockets, listener)
	server := &fasthttp.Server{Handler: r.receive, ReadBufferSize: 8192, Logger: log.New(io.Discard, "", 0)}
	r.serving.Go(func() { _ = server.Serve(tls.NewListener(listener, config)) })
	return fmt.Sprintf("%s:%d", host, listener.Addr().(*net.TCPAddr).Port), nil
}

// Close answers the hung requests and stops listening.
func (r *Receiver) Close() {
	close(r.closed)
	for _, socket := range r.sockets {
		socket.Close()
	}
	r.serving.Wait()
}

func (r *Receiver) url(shape Shape, workspace, endpoint int) string {
	host, kind := r.address, "ok"
	if shape.Named {
		host = r.named[workspace%Hosts]
	}
	if workspace < shape.Hung {
		kind = "hang"
	}
	return fmt.Sprintf("https://%s/%s/%d/%d", host, kind, workspace, endpoint)
}

// NewRun prepares a run whose event numbers no earlier run has, so that runs can overlap. Call it from one goroutine.
func (r *Receiver) NewRun(shape Shape) *Run {
	runs, first := *r.runs.Load(), 0
	for _, run := range runs {
		first += run.Events
	}
	run := newRun(shape, first)
	r.runs.Store(new(append(slices.Clip(runs), run)))
	return run
}

func (r *Receiver) receive(ctx *fasthttp.RequestCtx) {
	path := ctx.Path()
	if bytes.HasPrefix(path, []byte("/hang/")) {
		<-r.closed
		return
	}
	_, rest, _ := bytes.Cut(ctx.PostBody(), []byte(marker))
	number, numberErr := strconv.Atoi(string(rest[:min(len(rest), numberLength)]))
	endpoint, endpointErr := strconv.Atoi(string(path[bytes.LastIndexByte(path, '/')+1:]))
	if numberErr != nil || endpointErr != nil {
		return
	}
	for _, run := range *r.runs.Load() {
		if event := number - run.first; 0 <= event && event < run.Events && endpoint < run.Fanout {
			run.arrive(event, endpoint)
			time.Sleep(run.Delay)
		}
	}
}
