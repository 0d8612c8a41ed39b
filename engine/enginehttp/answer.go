package enginehttp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
)

// answer is a response's body. It gives the connection back when it has been read to its end.
type answer struct {
	ctx      context.Context
	body     io.Reader
	chunks   chunks
	client   *Client
	conn     *conn // nil once given back or closed
	ended    error // what reads give from then on
	unwatch  func() bool
	reusable bool
}

func (a *answer) Read(p []byte) (int, error) {
	if a.conn == nil {
		return 0, a.ended
	}
	n, err := a.body.Read(p)
	switch {
	case errors.Is(err, io.EOF) && a.reusable && !a.chunks.surplus && a.unwatch():
		a.client.put(a.conn)
		a.conn, a.ended = nil, io.EOF
	case err != nil && !errors.Is(err, io.EOF):
		err = cmp.Or(a.ctx.Err(), err)
	}
	return n, err
}

func (a *answer) Close() error {
	if a.conn == nil {
		return nil
	}
	a.unwatch()
	conn := a.conn
	a.conn, a.ended = nil, http.ErrBodyReadAfterClose
	return conn.socket.Close()
}
