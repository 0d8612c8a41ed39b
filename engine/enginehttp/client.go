// Package enginehttp is the HTTP/1.1 client that carries requests to an engine.
//
// http.Transport gives each connection two goroutines, copies a body through a
// buffer, and may go on reading that body after it has returned. Here the caller's
// goroutine writes the body as it is, and may reuse it at once. docs/performance.md has the saving.
package enginehttp

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// smallBody is the largest body that is sent in one write with its headers.
const smallBody = 8 << 10

// Client calls one server. It follows no redirect and uses no proxy.
type Client struct {
	// NoReuse gives each request a connection of its own. It must be set before those requests.
	NoReuse bool

	base             *url.URL
	network, address string
	header           string // header is the lines that every request has.

	mu    sync.Mutex
	idle  []*conn     // idle has the most recently used connection last.
	sweep *time.Timer // sweep closes idle connections. It is nil while there are none.
}

// New returns a client that sends header with every request to base, through a Unix socket if one is named.
func New(base *url.URL, unixSocket string, header http.Header) *Client {
	lines := bytes.NewBufferString("Host: " + base.Host + "\r\n")
	_ = header.Write(lines) // A buffer takes every write.
	c := &Client{base: base, network: "unix", address: unixSocket, header: lines.String()}
	if unixSocket == "" {
		c.network = "tcp"
		c.address = net.JoinHostPort(base.Hostname(), cmp.Or(base.Port(), base.Scheme))
	}
	return c
}

// Do sends a request to an escaped path under the base. Cancelling ctx, or
// closing the response's body before its end, closes the connection.
// written, if set, is called as soon as body has been sent, which may be long before the response.
func (c *Client) Do(ctx context.Context, method, path string, body []byte, written func()) (*http.Response, error) {
	conn, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	unwatch := context.AfterFunc(ctx, func() { _ = conn.socket.Close() })
	writeErr := c.write(conn, method, path, headerLines(ctx), body)
	if written != nil {
		written()
	}
	// The response is read even after a failed write, since a server may refuse a request before it has read all of it.
	resp, err := http.ReadResponse(conn.reader, nil)
	for err == nil && resp.StatusCode < http.StatusOK {
		resp, err = http.ReadResponse(conn.reader, nil)
	}
	if err != nil {
		unwatch()
		_ = conn.socket.Close()
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%s %s: %w", method, path, cmp.Or(writeErr, err)))
	}
	reusable := writeErr == nil && !resp.Close && !c.NoReuse
	resp.Body = &responseBody{ctx: ctx, body: resp.Body, client: c, conn: conn, unwatch: unwatch, reusable: reusable}
	return resp, nil
}

func (c *Client) write(conn *conn, method, path, header string, body []byte) error {
	conn.head = fmt.Appendf(conn.head[:0], "%s %s%s HTTP/1.1\r\n%s%sContent-Length: %d\r\n\r\n",
		method, c.base.EscapedPath(), path, c.header, header, len(body))
	if len(body) <= smallBody {
		conn.head = append(conn.head, body...)
		body = nil
	}
	if _, err := conn.Write(conn.head); err != nil || body == nil {
		return err
	}
	_, err := conn.Write(body)
	return err
}
