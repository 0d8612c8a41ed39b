package enginehttp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
)

// responseBody gives its connection back to the client once it has been read to its end.
type responseBody struct {
	ctx    context.Context
	body   io.Reader
	client *Client
	conn   *conn // conn is nil once it has been given back or closed.
	ended  error // ended is what reads return from then on.
	// unwatch keeps the end of ctx from closing the connection, and reports false if it is too late.
	unwatch  func() bool
	reusable bool
}

func (b *responseBody) Read(p []byte) (int, error) {
	if b.conn == nil {
		return 0, b.ended
	}
	n, err := b.body.Read(p)
	switch {
	case errors.Is(err, io.EOF) && b.reusable && b.unwatch():
		b.client.put(b.conn)
		b.conn = nil
		b.ended = io.EOF
	case err != nil && !errors.Is(err, io.EOF):
		err = cmp.Or(b.ctx.Err(), err)
	}
	return n, err
}

func (b *responseBody) Close() error {
	if b.conn == nil {
		return nil
	}
	b.unwatch()
	err := b.conn.socket.Close()
	b.conn = nil
	b.ended = http.ErrBodyReadAfterClose
	return err
}
