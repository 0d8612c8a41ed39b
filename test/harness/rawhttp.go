package harness

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"
)

// Conn is a connection to the daemon, for tests that must behave as no HTTP client would.
type Conn struct {
	net.Conn
	reader *bufio.Reader
}

// SendHead opens a connection and sends a request's head, and none of its body.
// Each of headers is a whole line, such as "Content-Length: 10". The connection's
// receive buffer is small, so the daemon soon notices if it is not read.
func (d *Daemon) SendHead(method, path, key string, headers ...string) (*Conn, error) {
	dialer := net.Dialer{Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) {
			_ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 16<<10) // A larger one only makes a test slower.
		})
	}}
	address := strings.TrimPrefix(d.URL, "http://")
	conn, err := dialer.DialContext(d.t.Context(), "tcp", address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(d.t.Context(), func() { _ = conn.Close() })
	lines := append([]string{method + " " + path + " HTTP/1.1", "Host: " + address, "Content-Type: application/json"}, headers...)
	if key != "" {
		lines = append(lines, "Authorization: Bearer "+key)
	}
	_, err = fmt.Fprint(conn, strings.Join(lines, "\r\n"), "\r\n\r\n")
	return &Conn{conn, bufio.NewReader(conn)}, err
}

// SendWhole is SendHead with a body, which it posts in full.
func (d *Daemon) SendWhole(path, key, body string) (*Conn, error) {
	conn, err := d.SendHead(http.MethodPost, path, key, ContentLength(len(body)))
	if err != nil {
		return nil, err
	}
	_, err = fmt.Fprint(conn, body)
	return conn, err
}

// ContentLength is the header line that declares a body of n bytes.
func ContentLength(n int) string { return fmt.Sprint("Content-Length: ", n) }

// Answer reads the head of the next response, which may be a 100 Continue.
// The head and the body must both arrive within the limit.
func (c *Conn) Answer(limit time.Duration) (*http.Response, error) {
	if err := c.SetReadDeadline(time.Now().Add(limit)); err != nil {
		return nil, err
	}
	return http.ReadResponse(c.reader, nil)
}
