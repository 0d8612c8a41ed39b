// Package enginehttp is the HTTP/1.1 client that carries requests to an engine.
//
// http.Transport gives each connection two goroutines, copies a body through a
// buffer, and may go on reading that body after it has returned. Here the
// caller's goroutine writes the body as it is, and may reuse it at once.
package enginehttp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"launchpad/internal/gateway/socket"
)

const (
	// idleTimeout is well under the 5 s after which vLLM and llama-server close a connection.
	idleTimeout = 3 * time.Second
	dialTimeout = 10 * time.Second
	readBuffer  = 2 << 10
	// A body this small goes in one write with the head.
	smallBody = 8 << 10
)

// Client calls one server. It follows no redirect and uses no proxy.
type Client struct {
	// NoReuse, set before the requests that it is for, gives each a connection of its own.
	NoReuse bool

	base             *url.URL
	network, address string
	header           []byte // from the end of the request line to the value of Content-Length

	mu    sync.Mutex
	idle  []*conn // the most recently used last
	sweep *time.Timer
}

// New returns a client that sends header with every request to base, through a Unix socket if one is named.
func New(base *url.URL, unixSocket string, header http.Header) *Client {
	head := bytes.NewBufferString(" HTTP/1.1\r\nHost: " + base.Host + "\r\n")
	_ = header.Write(head) // a buffer takes every write
	c := &Client{base: base, network: "unix", address: unixSocket, header: append(head.Bytes(), "Content-Length: "...)}
	if unixSocket == "" {
		c.network, c.address = "tcp", net.JoinHostPort(base.Hostname(), cmp.Or(base.Port(), base.Scheme))
	}
	return c
}

type conn struct {
	net.Conn
	socket *socket.Conn // under any TLS
	reader *bufio.Reader
	head   []byte
	since  time.Time // idle
}

// Do sends a request to an escaped path under the base. Cancelling ctx, or
// closing the answer's body before its end, closes the connection.
// written, if set, is called as soon as body has been sent, which may be long before the answer.
func (c *Client) Do(ctx context.Context, method, path string, body []byte, written func()) (*http.Response, error) {
	conn, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	unwatch := context.AfterFunc(ctx, func() { _ = conn.socket.Close() })
	writeErr := c.write(conn, method, path, body)
	if written != nil {
		written()
	}
	resp, err := http.ReadResponse(conn.reader, nil) // a server may refuse before it has read all
	for err == nil && resp.StatusCode < http.StatusOK {
		resp, err = http.ReadResponse(conn.reader, nil)
	}
	if err != nil {
		unwatch()
		_ = conn.socket.Close()
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%s %s: %w", method, path, cmp.Or(writeErr, err)))
	}
	a := &answer{ctx: ctx, body: resp.Body, client: c, conn: conn, unwatch: unwatch, reusable: writeErr == nil && !resp.Close && !c.NoReuse}
	if len(resp.TransferEncoding) > 0 && resp.Body != http.NoBody { // ReadResponse takes none but chunked
		a.chunks, a.body = chunks{early: conn.reader, conn: conn.Conn}, &a.chunks
	}
	resp.Body = a
	return resp, nil
}

func (c *Client) write(conn *conn, method, path string, body []byte) error {
	head := append(append(append(append(append(conn.head[:0], method...), ' '), c.base.EscapedPath()...), path...), c.header...)
	head = append(strconv.AppendInt(head, int64(len(body)), 10), "\r\n\r\n"...)
	if len(body) <= smallBody {
		head, body = append(head, body...), nil
	}
	conn.head = head
	if _, err := conn.Write(head); err != nil || body == nil {
		return err
	}
	_, err := conn.Write(body)
	return err
}

func (c *Client) connect(ctx context.Context) (*conn, error) {
	for conn := c.take(); conn != nil; conn = c.take() {
		if time.Since(conn.since) < idleTimeout && conn.reader.Buffered() == 0 && conn.socket.Quiet() {
			return conn, nil
		}
		_ = conn.socket.Close()
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	dialed, err := new(net.Dialer).DialContext(ctx, c.network, c.address)
	if err != nil {
		return nil, err
	}
	conn := &conn{}
	conn.socket, err = socket.Wrap(dialed)
	if conn.Conn = conn.socket; err == nil && c.base.Scheme == "https" {
		secured := tls.Client(conn.socket, &tls.Config{ServerName: c.base.Hostname()})
		conn.Conn, err = secured, secured.HandshakeContext(ctx)
	}
	if err != nil {
		_ = dialed.Close()
		return nil, err
	}
	conn.reader = bufio.NewReaderSize(conn.Conn, readBuffer)
	return conn, nil
}

func (c *Client) take() (conn *conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last := len(c.idle) - 1; last >= 0 {
		conn = c.idle[last]
		c.idle = slices.Delete(c.idle, last, last+1)
	}
	return conn
}

func (c *Client) put(conn *conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	conn.since, c.idle = time.Now(), append(c.idle, conn)
	if c.sweep == nil {
		c.sweep = time.AfterFunc(idleTimeout, func() { c.closeIdle(idleTimeout) })
	}
}

// CloseIdleConnections closes the connections that no request is using.
func (c *Client) CloseIdleConnections() { c.closeIdle(0) }

func (c *Client) closeIdle(age time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = slices.DeleteFunc(c.idle, func(conn *conn) bool {
		old := time.Since(conn.since) >= age
		if old {
			_ = conn.socket.Close()
		}
		return old
	})
	if len(c.idle) > 0 {
		c.sweep.Reset(idleTimeout)
	} else {
		c.sweep = nil
	}
}
