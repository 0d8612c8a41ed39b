package socket

import (
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// Listener wraps the TCP connections that it accepts.
type Listener struct {
	net.Listener
	// StallLimit is how long a peer may take nothing of what it is sent. The kernel then ends
	// the connection, so no client keeps one, on any route, by never reading.
	StallLimit time.Duration
}

// Accept implements net.Listener.
func (l Listener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	conn, err := Wrap(accepted)
	if err != nil {
		return nil, err
	}
	// Setting the option fails only for a connection that has ended already.
	_ = unix.SetsockoptInt(conn.fd, unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(l.StallLimit.Milliseconds()))
	return conn, nil
}
