package main

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hookline-dev/hookline/bench/load"
	"github.com/hookline-dev/hookline/internal/testpg"
)

// The kinds of sender: the relay, and Hookline on each database.
const (
	relay    = "relay"
	sqlite   = "sqlite"
	postgres = "postgres"
)

// Names in a sender's directory.
const (
	caFile  = "ca.pem"
	dataDir = "data"
	logFile = "log"
)

// A sender is the process under test, with its database.
type sender struct {
	kind, program, dir string

	args       []string
	api        load.API
	debugURL   string
	cluster    *testpg.Cluster
	emptyBytes int64 // PostgreSQL's own tables

	process *os.Process // nil while stopped
	exited  chan error
}

// configure leaves Hookline and PostgreSQL on their defaults, but for what it takes to reach a receiver on loopback.
func (s *sender) configure(ctx context.Context, dnsServer string, debug bool) error {
	address, err := freeAddress()
	if err != nil {
		return err
	}
	s.api = load.API{URL: "http://" + address, Key: rand.Text(), Bare: s.kind == relay}
	s.args = []string{"--listen", address, "--dns-server", dnsServer}
	if s.kind == relay {
		return nil
	}
	secretKey := make([]byte, 32)
	rand.Read(secretKey)
	s.args = append([]string{
		"serve", "--data", dataDir, "--ca-file", caFile, "--allow-net", "127.0.0.0/8",
		"--admin-key", s.api.Key, "--secret-key", base64.StdEncoding.EncodeToString(secretKey),
	}, s.args...)
	if s.kind == postgres {
		if s.cluster, err = testpg.New(); err != nil {
			return err
		}
		if s.emptyBytes, err = s.diskBytes(ctx); err != nil {
			return err
		}
		s.args = append(s.args, "--database", s.cluster.URL())
	}
	if debug {
		address, err = freeAddress()
		s.args, s.debugURL = append(s.args, "--debug-listen", address), "http://"+address
	}
	return err
}

func freeAddress() (string, error) {
	port, err := testpg.FreePort()
	return fmt.Sprintf("127.0.0.1:%d", port), err
}

// start returns once the process is ready.
func (s *sender) start(ctx context.Context) error {
	log, err := os.Create(filepath.Join(s.dir, logFile))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(s.program, s.args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, log, log
	// The caller's settings could name a real database, proxy or collector.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HOOKLINE_") || strings.HasPrefix(v, "OTEL_") })
	if s.kind == relay {
		cmd.Env = append(cmd.Env, "SSL_CERT_FILE="+caFile)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	s.process, s.exited = cmd.Process, exited
	go func() { exited <- cmd.Wait() }()

	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for s.api.Call(ctx, http.MethodGet, "/readyz", nil, nil) != nil {
		select {
		case err := <-exited:
			s.process = nil
			return s.failure("ended before it was ready", err)
		case <-ctx.Done():
			return s.failure("did not get ready", ctx.Err())
		case <-time.After(time.Millisecond):
		}
	}
	return nil
}

// stop ends the process cleanly, or by force after a minute.
func (s *sender) stop() error {
	process := s.process
	if process == nil {
		return nil
	}
	s.process = nil
	_ = process.Signal(syscall.SIGTERM) // If it has ended already, exited says how.
	defer time.AfterFunc(time.Minute, func() { _ = process.Kill() }).Stop()
	if err := <-s.exited; err != nil && s.kind != relay {
		return s.failure("did not stop cleanly", err)
	}
	return nil
}

func (s *sender) close() error {
	err := s.stop()
	if s.cluster != nil {
		err = errors.Join(err, s.cluster.Close())
	}
	return err
}

func (s *sender) failure(what string, cause error) error {
	log, _ := os.ReadFile(filepath.Join(s.dir, logFile))
	return errors.Join(fmt.Errorf("the server %s; its log ends:\n%s", what, log[max(0, len(log)-2000):]), cause)
}
