// Package socket makes reads and writes of a connection cheaper for a relay that moves one token at a time.
//
// The net package treats each as a call that might block, and so wakes the
// runtime's monitor thread, which costs about as much as the call itself. A
// socket never blocks, so these make the bare system call and leave only the waiting to net.
package socket

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"unsafe"
)

// Conn is a stream socket. One goroutine may read while another writes.
type Conn struct {
	net.Conn
	closing    sync.Mutex // held while fd is in use
	fd         int        // or -1 once closed
	raw        syscall.RawConn
	in, out    transfer
	read, send func(fd uintptr) bool // bound once, so that a call allocates nothing
}

// transfer is a read or a write under way.
type transfer struct {
	rest  []byte
	errno syscall.Errno
}

// Wrap takes over a TCP or Unix connection.
func Wrap(conn net.Conn) (*Conn, error) {
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return nil, err
	}
	c := &Conn{Conn: conn, raw: raw}
	c.read = func(fd uintptr) bool { return c.in.call(syscall.SYS_RECVFROM, fd) }
	c.send = func(fd uintptr) bool {
		for len(c.out.rest) > 0 {
			if done := c.out.call(syscall.SYS_SENDTO, fd); !done || c.out.errno != 0 {
				return done
			}
		}
		return true
	}
	return c, raw.Control(func(fd uintptr) { c.fd = int(fd) })
}

// call moves what it can, and reports false if the socket is not ready.
func (t *transfer) call(number, fd uintptr) bool {
	for {
		n, _, errno := syscall.RawSyscall6(number, fd, uintptr(unsafe.Pointer(&t.rest[0])), uintptr(len(t.rest)), 0, 0, 0)
		switch errno {
		case syscall.EINTR:
			continue
		case syscall.EAGAIN:
			return false
		case 0:
			t.rest = t.rest[n:]
		}
		t.errno = errno
		return true
	}
}

// run moves p, and lets go of it.
func (t *transfer) run(op string, p []byte, wait func(func(uintptr) bool) error, step func(uintptr) bool) (int, error) {
	*t = transfer{rest: p}
	err := wait(step)
	n := len(p) - len(t.rest)
	if t.rest = nil; t.errno != 0 {
		err = &net.OpError{Op: op, Err: os.NewSyscallError(op, t.errno)}
	} else if failure, ok := errors.AsType[*net.OpError](err); ok {
		failure.Op = op // which servers look at
	}
	return n, err
}

// try makes one call that leaves net out altogether, and reports false if the socket is open but not ready.
func (c *Conn) try(t *transfer, number uintptr) bool {
	c.closing.Lock()
	defer c.closing.Unlock()
	return c.fd < 0 || t.call(number, uintptr(c.fd))
}

func (c *Conn) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	n, err := c.in.run("read", p, c.raw.Read, c.read)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

// Write heeds the deadline only if it has to wait.
func (c *Conn) Write(p []byte) (int, error) {
	first := transfer{rest: p}
	if len(p) > 0 {
		c.try(&first, syscall.SYS_SENDTO)
	}
	if len(first.rest) == 0 {
		return len(p), nil
	}
	n, err := c.out.run("write", first.rest, c.raw.Write, c.send)
	return len(p) - len(first.rest) + n, err
}

// Close implements net.Conn.
func (c *Conn) Close() error {
	c.closing.Lock()
	c.fd = -1
	c.closing.Unlock()
	return c.Conn.Close()
}

// CloseWrite tells the peer that nothing more is coming.
func (c *Conn) CloseWrite() error { return c.Conn.(interface{ CloseWrite() error }).CloseWrite() }

// Quiet reports, without waiting, whether the peer has neither sent anything nor closed. If not, a byte may be lost.
func (c *Conn) Quiet() bool {
	var one [1]byte
	return !c.try(&transfer{rest: one[:]}, syscall.SYS_RECVFROM)
}

// Listener wraps the connections that it accepts.
type Listener struct{ net.Listener }

// Accept implements net.Listener.
func (l Listener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return Wrap(conn)
}
