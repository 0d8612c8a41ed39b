package upstream

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"launchpad/internal/dialect"
	"launchpad/internal/gateway/capture"
	"launchpad/internal/provider"
)

const (
	maxErrorBytes = 64 << 10
	// lingerLimit is how long the end of a response may follow the end of its answer.
	lingerLimit = time.Second
)

// exchange posts a request, and gives the response to the sink or makes an error of it.
func exchange(ctx context.Context, model string, server dialect.Server, sink Sink, recorded *capture.TryRecording,
	post func(context.Context) (*http.Response, error)) Result {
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
		err = receive(resp, server, sink, recorded)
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

func receive(resp *http.Response, server dialect.Server, sink Sink, recorded *capture.TryRecording) error {
	body, err := decompressed(resp)
	if err != nil {
		return err
	}
	body = recorded.Response(resp.StatusCode, body)
	if resp.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(body, maxErrorBytes)) // The status is enough to go on.
		return provider.Heed(server.ReadError(resp.StatusCode, text), resp.Header, time.Now())
	}
	mediaType, _, _ := strings.Cut(resp.Header.Get("Content-Type"), ";")
	if strings.EqualFold(strings.TrimSpace(mediaType), "text/event-stream") {
		return sink.Receive(body, true)
	}
	// Some servers and proxies give a stream another type. It starts with "data", "event", "id" or a comment, as no JSON does.
	peeked := bufio.NewReaderSize(body, 1)
	first, err := peeked.Peek(1)
	if err != nil {
		return err
	}
	return sink.Receive(peeked, bytes.ContainsAny(first, "dei:"))
}

func decompressed(resp *http.Response) (io.Reader, error) {
	switch strings.ToLower(resp.Header.Get("Content-Encoding")) {
	case "gzip", "x-gzip":
		return gzip.NewReader(resp.Body)
	case "deflate":
		return zlib.NewReader(resp.Body)
	}
	return resp.Body, nil
}

// linger reads a response to its end, since only then can its connection be used again.
func linger(body io.ReadCloser, disconnect func()) {
	defer disconnect()
	defer time.AfterFunc(lingerLimit, disconnect).Stop()
	_, _ = io.CopyN(io.Discard, body, maxErrorBytes)
	_ = body.Close()
}
