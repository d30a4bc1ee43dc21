package testpg

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
)

// scratch is a temporary directory and the account that runs servers in it.
type scratch struct {
	dir     string
	account *syscall.Credential // nil for our own
	janitor *exec.Cmd
	leash   io.Closer
}

// newScratch makes the directory and starts its janitor: a shell that waits for its input to end, then runs the stop
// script and removes the directory. The input also ends when this process panics or is killed, so nothing is left behind.
func newScratch(stop string, args ...string) (*scratch, error) {
	dir, err := os.MkdirTemp("", "hookline-pg-")
	if err != nil {
		return nil, err
	}
	s := &scratch{dir: dir}
	if os.Geteuid() == 0 { // PostgreSQL and PgBouncer refuse to run as root.
		if s.account, err = handToNobody(dir); err != nil {
			return nil, errors.Join(err, os.Remove(dir))
		}
	}
	script := `dir=$1; shift; read -r _; ` + stop + `; cd / && rm -rf "$dir"`
	s.janitor = s.command("sh", append([]string{"-c", script, "janitor", dir}, args...)...)
	if s.leash, err = s.janitor.StdinPipe(); err == nil {
		err = s.janitor.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	return s, nil
}

func handToNobody(dir string) (*syscall.Credential, error) {
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return nil, err
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(dir, uid, gid)
}

// command has a process group of its own, so that Ctrl-C does not reach the janitor.
func (s *scratch) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = s.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.account, Setpgid: true}
	return cmd
}

func (s *scratch) run(program string, args ...string) error {
	if output, err := s.command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

// Close stops the server and removes its files.
func (s *scratch) Close() error {
	return errors.Join(s.leash.Close(), s.janitor.Wait())
}

// FreePort returns a loopback port that nothing listened on a moment ago.
func FreePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}
