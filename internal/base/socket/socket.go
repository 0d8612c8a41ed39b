// Package socket makes a connection's reads and writes cheaper, for a relay that moves one token at a time.
//
// The net package treats each as a call that might block, and so wakes the runtime's
// monitor thread, which costs about as much as the call itself. A socket never blocks, so
// Conn makes the bare system call and leaves only the waiting to net. docs/performance.md has the saving.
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
	raw syscall.RawConn

	// mu is held while fd is in use, so that Close cannot free its number meanwhile.
	mu sync.Mutex
	fd int // fd is -1 once the connection is closed.

	reading, writing transfer
	// readStep and writeStep are bound once, so that a read or a write allocates nothing.
	readStep, writeStep func(fd uintptr) (done bool)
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
	c.readStep = func(fd uintptr) bool { return c.reading.call(syscall.SYS_RECVFROM, fd) }
	c.writeStep = func(fd uintptr) bool {
		for len(c.writing.rest) > 0 && c.writing.errno == 0 {
			if !c.writing.call(syscall.SYS_SENDTO, fd) {
				return false
			}
		}
		return true
	}
	return c, raw.Control(func(fd uintptr) { c.fd = int(fd) })
}

// call makes one system call, which moves what it can. It reports false if the socket is not ready.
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

// run has wait call step whenever the socket is ready, until step is done with p.
func (t *transfer) run(op string, p []byte, wait func(func(uintptr) bool) error, step func(uintptr) bool) (int, error) {
	*t = transfer{rest: p}
	err := wait(step)
	n := len(p) - len(t.rest)
	t.rest = nil
	if t.errno != 0 {
		return n, &net.OpError{Op: op, Err: os.NewSyscallError(op, t.errno)}
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		failure.Op = op // net/http looks for "read" and "write" there.
	}
	return n, err
}

// callNow makes one call without net. It reports false if the socket is open but not ready.
func (c *Conn) callNow(t *transfer, number uintptr) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.fd < 0 || t.call(number, uintptr(c.fd))
}

// Read implements net.Conn.
func (c *Conn) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	n, err := c.reading.run("read", p, c.raw.Read, c.readStep)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

// Write implements net.Conn. It heeds the deadline only if it has to wait.
func (c *Conn) Write(p []byte) (int, error) {
	first := transfer{rest: p}
	if len(p) > 0 {
		c.callNow(&first, syscall.SYS_SENDTO)
	}
	if len(first.rest) == 0 {
		return len(p), nil
	}
	n, err := c.writing.run("write", first.rest, c.raw.Write, c.writeStep)
	return len(p) - len(first.rest) + n, err
}

// Close implements net.Conn.
func (c *Conn) Close() error {
	c.mu.Lock()
	c.fd = -1
	c.mu.Unlock()
	return c.Conn.Close()
}

// CloseWrite tells the peer that nothing more is coming.
func (c *Conn) CloseWrite() error { return c.Conn.(interface{ CloseWrite() error }).CloseWrite() }

// Quiet reports, without waiting, whether the peer has neither sent anything nor closed. If it has sent, a byte is lost.
func (c *Conn) Quiet() bool {
	var one [1]byte
	return !c.callNow(&transfer{rest: one[:]}, syscall.SYS_RECVFROM)
}
