package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// idleTimeout is well under the 5 s after which vLLM and llama-server close a connection.
	idleTimeout = 2 * time.Second
	// questionTimeout bounds everything we ask an engine but generation.
	questionTimeout = 20 * time.Second
	maxAnswerBytes  = 64 << 20
	writeBuffer     = 32 << 10
)

// An endpoint is the way to one engine.
type endpoint struct {
	base      string      // no trailing slash or /v1
	header    http.Header // shared by every request, so never changed
	transport *http.Transport
}

// newEndpoint reaches base, through socket if that is set.
func newEndpoint(base, socket, key string) *endpoint {
	dialer := &net.Dialer{Timeout: 5 * time.Second}
	e := &endpoint{
		base:   baseURL(base),
		header: http.Header{"Content-Type": {"application/json"}, "User-Agent": {"launchpad"}},
		transport: &http.Transport{
			DialContext:         dialer.DialContext,
			DisableCompression:  true,
			IdleConnTimeout:     idleTimeout,
			MaxIdleConnsPerHost: 1024,
			TLSHandshakeTimeout: 10 * time.Second,
			WriteBufferSize:     writeBuffer,
		},
	}
	if key = strings.TrimSpace(key); key != "" {
		e.header.Set("Authorization", "Bearer "+key)
	}
	if socket != "" {
		e.transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return dialer.DialContext(ctx, "unix", socket)
		}
	}
	return e
}

func baseURL(url string) string {
	return strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(url), "/"), "/v1")
}

// send follows no redirect, and does not keep a large body alive while the answer streams.
func (e *endpoint) send(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, e.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = e.header
	if len(body) > writeBuffer {
		req.Body = &forgetfulReader{body}
		req.GetBody = func() (io.ReadCloser, error) { return &forgetfulReader{body}, nil }
		defer func() { body = nil }()
	}
	return e.transport.RoundTrip(req)
}

// A forgetfulReader lets go of its bytes once they are read.
type forgetfulReader struct{ rest []byte }

func (r *forgetfulReader) Read(p []byte) (int, error) {
	n := copy(p, r.rest)
	if r.rest = r.rest[n:]; len(r.rest) == 0 {
		r.rest = nil
		return n, io.EOF
	}
	return n, nil
}

func (*forgetfulReader) Close() error { return nil }

// A statusError is an answer other than 200. It leaves out the body, which may quote a prompt.
type statusError struct {
	path   string
	status int
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("%s answered %d %s", e.path, e.status, http.StatusText(e.status))
	if e.status == http.StatusUnauthorized || e.status == http.StatusForbidden {
		text += "; check api_key"
	}
	return text
}

// isMissing reports whether err says that the engine has no such route.
func isMissing(err error) bool {
	e, ok := errors.AsType[*statusError](err)
	return ok && (e.status == http.StatusNotFound || e.status == http.StatusMethodNotAllowed || e.status == http.StatusNotImplemented)
}

// isRefusal reports whether err blames the request, and not the engine.
func isRefusal(err error) bool {
	e, ok := errors.AsType[*statusError](err)
	return ok && e.status < http.StatusInternalServerError || isMissing(err)
}

// ask posts body, or gets when that is nil, and returns the JSON answer.
func (e *endpoint) ask(ctx context.Context, path string, body []byte) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, questionTimeout)
	defer cancel()
	answer, err := e.fetch(ctx, path, body)
	return gjson.ParseBytes(answer), err
}

// fetch is ask for any kind of answer, with no time limit of its own.
func (e *endpoint) fetch(ctx context.Context, path string, body []byte) ([]byte, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	resp, err := e.send(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	return readAnswer(path, resp)
}

func readAnswer(path string, resp *http.Response) ([]byte, error) {
	defer resp.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswerBytes))
	if resp.StatusCode != http.StatusOK {
		return nil, &statusError{path, resp.StatusCode}
	}
	return answer, err
}

// health asks /health, or the model list of a server that has none, as Ollama.
func (e *endpoint) health(ctx context.Context) error {
	_, err := e.ask(ctx, "/health", nil)
	if isMissing(err) {
		_, err = e.ask(ctx, "/v1/models", nil)
	}
	return err
}
