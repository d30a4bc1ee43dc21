package egress

import (
	"net"
	"syscall"
)

// A socket is a TCP connection that can also be read without waiting, from under TLS.
type socket struct {
	*net.TCPConn
	raw syscall.RawConn
	// impatient makes Read time out at once when nothing has arrived. A deadline in the past would not do:
	// it fails the read without looking.
	impatient bool
}

func (s *socket) Read(p []byte) (int, error) {
	if s.impatient {
		return s.readArrived(p)
	}
	return s.TCPConn.Read(p)
}
