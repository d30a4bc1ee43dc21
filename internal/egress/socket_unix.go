//go:build unix

package egress

import (
	"errors"
	"io"
	"math"
	"os"
	"syscall"
)

func (s *socket) readArrived(p []byte) (int, error) {
	var read struct {
		n   int
		err error
	}
	if err := s.raw.Read(func(fd uintptr) bool {
		read.n, read.err = syscall.Read(int(fd), p)
		return true
	}); err != nil {
		return 0, err
	}
	switch {
	case errors.Is(read.err, syscall.EAGAIN):
		return 0, os.ErrDeadlineExceeded
	case read.err != nil:
		return 0, read.err
	case read.n == 0:
		return 0, io.EOF
	}
	return read.n, nil
}

// FileLimit gives how many files the process may have open.
func FileLimit() int {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return 1024
	}
	return int(min(limit.Cur, math.MaxInt32))
}
