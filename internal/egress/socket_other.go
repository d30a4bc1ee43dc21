//go:build !unix

package egress

import (
	"math"
	"os"
)

// readArrived cannot look at the socket here. A closed connection shows when the request fails, and the
// request is then sent again.
func (s *socket) readArrived([]byte) (int, error) { return 0, os.ErrDeadlineExceeded }

// FileLimit gives how many files the process may have open.
func FileLimit() int { return math.MaxInt32 }
