package upstream

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"launchpad/internal/dialect"
	"launchpad/internal/provider"
)

const (
	maxErrorBytes = 64 << 10
	// lingerLimit is how long the end of a response may follow the end of its answer.
	lingerLimit = time.Second
)

// exchange posts a request, and gives the response to the sink or makes an error of it.
func exchange(ctx context.Context, model string, server dialect.Server, sink Sink, post func(context.Context) (*http.Response, error)) Result {
	if err := ctx.Err(); err != nil {
		return Result{Err: Explain(model, err), Cancelled: true}
	}
	// The connection has a context of its own, so that it can outlive the request for a moment.
	connection, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, disconnect)
	defer detach()

	result := Result{Sent: true}
	resp, err := post(connection)
	if err == nil {
		result.Accepted = resp.StatusCode == http.StatusOK
		err = receive(resp, server, sink)
	}
	if err == nil {
		go linger(resp.Body, disconnect)
		return result
	}
	if resp != nil {
		_ = resp.Body.Close() // Closing stops the generation.
	}
	disconnect()
	if !errors.Is(err, ErrCut) {
		result.Err = Explain(model, err)
		result.Cancelled = ctx.Err() != nil
	}
	return result
}

func receive(resp *http.Response, server dialect.Server, sink Sink) error {
	var body io.Reader = resp.Body
	if strings.EqualFold(resp.Header.Get("Content-Encoding"), "gzip") {
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return err
		}
		body = unzipped
	}
	if resp.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(body, maxErrorBytes)) // The status is enough to go on.
		return provider.Heed(server.ReadError(resp.StatusCode, text), resp.Header, time.Now())
	}
	mediaType, _, _ := strings.Cut(resp.Header.Get("Content-Type"), ";")
	return sink.Receive(body, strings.EqualFold(strings.TrimSpace(mediaType), "text/event-stream"))
}

// linger reads a response to its end, since only then can its connection be used again.
func linger(body io.ReadCloser, disconnect func()) {
	defer disconnect()
	defer time.AfterFunc(lingerLimit, disconnect).Stop()
	_, _ = io.CopyN(io.Discard, body, maxErrorBytes)
	_ = body.Close()
}
