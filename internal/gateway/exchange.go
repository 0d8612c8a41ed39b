package gateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"launchpad/engine"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/embeddings"
	"launchpad/meter"
)

const (
	// shortAnswer is the longest answer that an engine may send in one piece. A
	// longer one is streamed even if the client does not stream, so that a
	// hang-up is charged for its output and a hung engine is noticed.
	shortAnswer = 1024
	// maxAnswerBytes bounds an answer that comes in one piece, and maxErrorBytes an error.
	maxAnswerBytes, maxErrorBytes = 256 << 20, 64 << 10
)

func (c *call) sending() dialect.Sending {
	return dialect.Sending{
		Profile: c.info.Profile, MaxTokens: c.maxTokens, Salt: c.Caller.Salt, Thinking: c.target.Thinking,
		Stream: c.info.Profile.Streams(c.req, c.req.Stream || c.maxTokens == 0 || c.maxTokens > shortAnswer),
	}
}

// server is the dialect that the request is sent on in.
func (c *call) server() dialect.Server {
	if c.req.Embeds {
		return embeddings.Server{}
	}
	return chat.Server{}
}

// exchange sends the request and relays the answer, up to but not including
// its close. An attempt that fails before any content is made once more.
func (c *call) exchange(ctx context.Context) error {
	c.row.ID = meter.NewID(c.hold.At)
	c.out.begin(c.req, c.row.ID, c.target.Model.Name(), c.arrived.Add(headerWait))
	c.replica = c.previous.Replica
	if c.previous.Replica == "" { // once for each conversation
		if relaxed := c.req.Relaxed(c.info.Profile.Grammar); len(relaxed) > 0 {
			c.Log.Info("left out schema keywords that the engine cannot compile", "model", c.target.Model.Name(), "keywords", relaxed)
		}
	}
	err := c.attempt(ctx)
	failure, ok := errors.AsType[*dialect.Error](err)
	switch {
	case !ok || c.req == nil || ctx.Err() != nil || len(c.row.Attempts) == 0:
		return err
	case failure.Code == dialect.CodeContextLength && c.maxTokens > 0 && !c.size.counted:
		// Perhaps only the cap was too much. Without one the engine stops at the
		// end of its window, which is sooner than the cap, and so within the hold.
		c.maxTokens = 0
	case failure.RetryAfter == 0:
		return err
	}
	c.row.FirstToken = 0
	c.out.discard(c.req)
	return c.attempt(ctx)
}

func (c *call) attempt(ctx context.Context) (err error) {
	lease, err := c.lease(ctx)
	if err != nil {
		return err
	}
	defer func() {
		failure, _ := errors.AsType[*dialect.Error](err)
		lease.Release(ctx.Err() == nil && failure != nil && failure.Status >= http.StatusInternalServerError)
	}()
	c.row.Attempts = append(c.row.Attempts, meter.Attempt{Model: c.row.Labels[meter.Model], Replica: lease.Replica()})
	c.replica, c.sent = lease.Replica(), true
	reader := c.server().NewReader(c.out.writer, c.sending())
	err = c.relay(ctx, lease, reader)
	c.reported, c.produced = reader.Usage(), reader.Generated()
	if err != nil && ctx.Err() == nil && !errors.Is(err, errHungUp) {
		c.sent = false
		return engineError(c.target.Model, err)
	}
	return err
}

// lease waits for an engine that restarts, for as long as the status line can.
func (c *call) lease(ctx context.Context) (*engine.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, max(time.Until(c.arrived.Add(headerWait)), headerWait/8))
	defer cancel()
	lease, err := c.target.Model.Lease(ctx, c.replica)
	if err != nil {
		return nil, notServing(c.target.Model, err)
	}
	return lease, nil
}

func (c *call) relay(ctx context.Context, lease *engine.Lease, reader dialect.Reader) error {
	server := c.server()
	body := server.AppendRequest(make([]byte, 0, len(c.Body)+len(c.Body)/16+1024), c.req, c.sending())
	resp, err := lease.Post(ctx, "/v1"+server.Path(), body)
	if err != nil {
		return err
	}
	defer func() {
		if !reader.Done() {
			_ = resp.Body.Close() // which stops the engine
			return
		}
		go func() { // a connection is reused only if it was read to its end; ctx bounds the wait
			_, _ = io.CopyN(io.Discard, resp.Body, maxErrorBytes)
			_ = resp.Body.Close()
		}()
	}()
	if resp.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // the status is enough to go on
		return server.ReadError(resp.StatusCode, text)
	}
	c.out.accepted()
	if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		err = c.relayStream(lease, reader, resp.Body)
	} else {
		err = c.relayWhole(reader, resp.Body)
	}
	if err != nil {
		return err
	}
	lease.Progress()
	return c.render(reader, func(dst []byte) (_ []byte, err error) {
		dst, c.end, err = reader.Finish(dst)
		return dst, err
	})
}

var readBuffers = sync.Pool{New: func() any { return new([16 << 10]byte) }}

// relayStream forwards all that each read brought, at once: no token waits for another.
func (c *call) relayStream(lease *engine.Lease, reader dialect.Reader, stream io.Reader) error {
	buf := readBuffers.Get().(*[16 << 10]byte)
	defer readBuffers.Put(buf)
	for {
		n, readErr := stream.Read(buf[:])
		lease.Progress()
		if err := c.render(reader, func(dst []byte) ([]byte, error) { return reader.Feed(dst, buf[:n]) }); err != nil {
			return err
		}
		switch flushErr := c.out.flush(); {
		case errors.Is(readErr, io.EOF) || reader.Done():
			return nil
		case readErr != nil || flushErr != nil:
			return cmp.Or(flushErr, readErr)
		}
	}
}

func (c *call) relayWhole(reader dialect.Reader, body io.Reader) error {
	whole, err := io.ReadAll(io.LimitReader(body, maxAnswerBytes))
	if err != nil {
		return err
	}
	return c.render(reader, func(dst []byte) ([]byte, error) { return reader.Whole(dst, whole) })
}

// render adds to the answer. Once a stream has content there can be no other attempt, so the request is let go.
func (c *call) render(reader dialect.Reader, appendTo func([]byte) ([]byte, error)) error {
	err := c.out.render(appendTo)
	if c.row.FirstToken == 0 && reader.Started() {
		c.row.FirstToken = time.Since(c.arrived)
		if c.req.Stream {
			c.req, c.Body = nil, nil
		}
	}
	return err
}
