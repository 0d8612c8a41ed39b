package gateway

import (
	"errors"
	"io"
	"time"

	pool "github.com/libp2p/go-buffer-pool"

	"launchpad/engine/hop"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/gateway/cache"
)

const (
	maxAnswerBytes = 256 << 20 // of an answer that comes in one piece
	maxRead        = 16 << 10  // of a stream
)

// relay carries one attempt's answer to the client, and to the response cache if the request leads a run.
type relay struct {
	// These are all that a token needs, so that relaying it leaves the leg out of the processor's cache.
	out     *answer
	shared  *cache.Run
	reader  dialect.Reader
	started bool

	*leg
	source cache.Source
}

func (l *leg) newRelay(server dialect.Server, sending dialect.Sending) *relay {
	if l.row.FirstToken = 0; l.shared != nil {
		l.shared.Restart()
	}
	return &relay{leg: l, out: l.out, shared: l.shared, source: cache.Source{Model: l.target.Name, Server: server, Sending: sending}, reader: server.NewReader(l.out.writer, sending)}
}

// run relays body, and closes it.
func (r *relay) run(body io.ReadCloser, streamed bool) (err error) {
	r.out.accepted()
	if r.source.Streamed = streamed; streamed {
		err = r.stream(body)
	} else {
		err = r.whole(body)
	}
	if err != nil {
		return err
	}
	err = r.render(nil, func(dst, _ []byte) (_ []byte, err error) {
		dst, r.end, err = r.reader.Finish(dst)
		return dst, err
	})
	if err == nil {
		r.commitToAnswer()
	}
	return err
}

// stream forwards all that each read brought, at once: no token waits for another.
func (r *relay) stream(body io.ReadCloser) (err error) {
	buf := pool.Get(2 << 10) // all that a slow stream needs
	defer func() { pool.Put(buf) }()
	for feed := r.reader.Feed; err == nil && !r.reader.Done(); {
		n, readErr := body.Read(buf)
		if err = r.render(buf[:n], feed); err == nil {
			err = readErr
		}
		r.out.flush(err == nil && !r.started && r.underWay())
		if n > len(buf)/2 && len(buf) < maxRead {
			pool.Put(buf)
			buf = pool.Get(maxRead)
		}
	}
	if err == nil {
		// A connection is reused only if it was read to its end. Linger bounds the wait, or else the request's context does.
		hop.Linger(body)
		go func() {
			_, _ = io.CopyN(io.Discard, body, maxErrorBytes)
			_ = body.Close()
		}()
		return nil
	}
	_ = body.Close() // which stops the engine
	if errors.Is(err, io.EOF) || r.reader.Done() {
		return nil
	}
	return err
}

// underWay reports whether the answer may open before it has content: the engine has
// begun it, so it will not refuse the request, and there is no other model to go to.
func (r *relay) underWay() bool {
	engine, ok := r.reader.(*chat.Reader)
	return ok && engine.Begun() && !r.impatient
}

func (r *relay) whole(body io.ReadCloser) error {
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, maxAnswerBytes))
	if err != nil {
		return err
	}
	return r.render(data, r.reader.Whole)
}

func (r *relay) render(data []byte, read func(dst, data []byte) ([]byte, error)) error {
	if r.shared != nil {
		r.shared.Append(data)
	}
	err := r.out.render(data, read)
	if !r.started && r.reader.Started() {
		r.started = true
		if r.row.FirstToken = time.Since(r.arrived); r.out.streams {
			r.commitToAnswer()
		}
	}
	return err
}

// commitToAnswer is for when there can be no other attempt: the request is let go, and others may share the answer.
func (r *relay) commitToAnswer() {
	if r.kept() && r.shared != nil {
		r.shared.Publish(r.source)
	}
	r.letGo()
}
