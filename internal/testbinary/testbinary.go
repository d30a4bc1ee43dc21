// Package testbinary runs the real hookline binary inside a test. Every process that it starts ends with the test.
package testbinary

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/hookline-dev/hookline/internal/testserver"
)

// Variable names a binary that is already built. `make test` sets it.
const Variable = "HOOKLINE_TEST_BINARY"

var build = sync.OnceValues(func() (string, error) {
	if path := os.Getenv(Variable); path != "" {
		return filepath.Abs(path)
	}
	_, self, _, _ := runtime.Caller(0)
	root := filepath.Join(filepath.Dir(self), "..", "..")
	// A folder for each test package, since those run side by side. It stays, so the next run need not link again.
	path := filepath.Join(root, ".tools", filepath.Base(os.Args[0]), "hookline")
	if out, err := exec.Command("go", "build", "-C", root, "-buildvcs=false", "-o", path, "./cmd/hookline").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build hookline: %w\n%s", err, out)
	}
	return path, nil
})

// Path gives the binary, which is built once for a test run.
func Path(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Command prepares the binary to run in an empty directory, without the HOOKLINE_ variables of whoever runs the tests.
// The test may change Dir, Env and Stdin before it passes the command to Start.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(Path(t), args...)
	cmd.Dir = t.TempDir()
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HOOKLINE_") })
	return cmd
}

// Run runs a command line to its end.
func Run(t testing.TB, args ...string) Result {
	t.Helper()
	return Start(t, Command(t, args...)).Wait()
}

// Result is how a process ended.
type Result struct {
	Code     int // -1 after a signal that it did not handle
	Out, Err string

	t    testing.TB
	line string
}

// Want fails the test unless the process exited with this code, and wrote each of the words to either stream.
func (r Result) Want(code int, words ...string) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("%s: exit code %d, want %d\n%s%s", r.line, r.Code, code, r.Out, r.Err)
	}
	for _, word := range words {
		if !strings.Contains(r.Out+r.Err, word) {
			r.t.Fatalf("%s: the output lacks %q\n%s%s", r.line, word, r.Out, r.Err)
		}
	}
	return r
}

// Process is a started command.
type Process struct {
	t        testing.TB
	cmd      *exec.Cmd
	out, err testserver.Buffer
	ended    chan struct{}
}

// Start starts any command, and kills it at the test's end if it still runs.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, ended: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.out, &p.err
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // Wait reports the exit code
		close(p.ended)
	}()
	t.Cleanup(func() {
		p.Kill()
		if strings.Contains(p.Log(), "WARNING: DATA RACE") {
			t.Errorf("%s has a data race", cmd)
		}
		if t.Failed() {
			t.Logf("%s wrote:\n%.20000s", cmd, p.Log())
		}
	})
	return p
}

// PID gives the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Out gives its standard output so far.
func (p *Process) Out() string { return p.out.String() }

// Log gives its standard error so far.
func (p *Process) Log() string { return p.err.String() }

// Ended reports whether it has exited.
func (p *Process) Ended() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Await waits until either stream matches a regular expression, and gives the match and its groups.
func (p *Process) Await(pattern string) (match []string) {
	p.t.Helper()
	expression := regexp.MustCompile(pattern)
	testserver.Eventually(p.t, "output that matches "+pattern, func() bool {
		ended := p.Ended()
		match = expression.FindStringSubmatch(p.Out() + p.Log())
		return match != nil || ended
	})
	if match == nil {
		p.t.Fatalf("%s ended with no output that matches %s", p.cmd, pattern)
	}
	return match
}

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	p.t.Helper()
	testserver.Eventually(p.t, "the end of "+p.cmd.String(), p.Ended)
	return Result{p.cmd.ProcessState.ExitCode(), p.Out(), p.Log(), p.t, p.cmd.String()}
}

// Signal sends a signal, and does not wait.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		p.t.Errorf("signal %s: %v", p.cmd, err)
	}
}

// Kill sends SIGKILL, and waits for the end.
func (p *Process) Kill() {
	p.t.Helper()
	p.Signal(os.Kill)
	<-p.ended
}

// Stop sends SIGTERM, waits for the end, and fails the test unless the exit code is 0.
func (p *Process) Stop() Result {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait().Want(0)
}
