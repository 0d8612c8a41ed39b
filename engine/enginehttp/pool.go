package enginehttp

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
	"slices"
	"time"

	"launchpad/internal/base/socket"
)

const (
	// idleTimeout is well under the 5 s after which vLLM and llama-server close a connection.
	idleTimeout = 3 * time.Second
	dialTimeout = 10 * time.Second
)

// conn is one connection to the server.
type conn struct {
	net.Conn
	socket *socket.Conn // socket lies under any TLS.
	reader *bufio.Reader
	head   []byte    // head is memory for a request's line and headers.
	since  time.Time // since is when the connection became idle.
}

// connect returns an idle connection that is still open, or else a new one.
func (c *Client) connect(ctx context.Context) (*conn, error) {
	for conn := c.take(); conn != nil; conn = c.take() {
		if time.Since(conn.since) < idleTimeout && conn.reader.Buffered() == 0 && conn.socket.Quiet() {
			return conn, nil
		}
		_ = conn.socket.Close()
	}
	return c.dial(ctx)
}

func (c *Client) dial(ctx context.Context) (*conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	dialed, err := new(net.Dialer).DialContext(ctx, c.network, c.address)
	if err != nil {
		return nil, err
	}
	wrapped, err := socket.Wrap(dialed)
	conn := &conn{Conn: wrapped, socket: wrapped}
	if err == nil && c.base.Scheme == "https" {
		secured := tls.Client(wrapped, &tls.Config{ServerName: c.base.Hostname()})
		conn.Conn = secured
		err = secured.HandshakeContext(ctx)
	}
	if err != nil {
		_ = dialed.Close()
		return nil, err
	}
	conn.reader = bufio.NewReader(conn.Conn)
	return conn, nil
}

// take returns the idle connection that was used last, or nil.
func (c *Client) take() *conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := len(c.idle) - 1
	if last < 0 {
		return nil
	}
	conn := c.idle[last]
	c.idle = slices.Delete(c.idle, last, last+1)
	return conn
}

// put keeps a connection for the next request.
func (c *Client) put(conn *conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	conn.since = time.Now()
	c.idle = append(c.idle, conn)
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
