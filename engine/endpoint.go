package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/engine/hop"
)

const (
	// questionTimeout bounds everything we ask an engine but generation.
	questionTimeout = 20 * time.Second
	maxAnswerBytes  = 64 << 20
)

// An endpoint is the way to one engine.
type endpoint struct {
	base      string // no trailing slash or /v1
	socket    string
	transport *hop.Client
}

// newEndpoint reaches base, through socket if that is set.
func newEndpoint(base, socket, key string) *endpoint {
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"launchpad"}}
	if key = strings.TrimSpace(key); key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
	parsed, _ := url.Parse(baseURL(base)) // the spec was validated
	return &endpoint{baseURL(base), socket, hop.New(parsed, socket, header)}
}

func baseURL(address string) string {
	return strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(address), "/"), "/v1")
}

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
	return e.fetchUpTo(ctx, path, body, maxAnswerBytes)
}

// fetchUpTo is fetch that fails if the answer is longer than limit bytes.
func (e *endpoint) fetchUpTo(ctx context.Context, path string, body []byte, limit int64) ([]byte, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	resp, err := e.transport.Do(ctx, method, path, body, nil)
	if err != nil {
		return nil, err
	}
	return readAnswer(path, resp, limit)
}

func readAnswer(path string, resp *http.Response, limit int64) ([]byte, error) {
	defer resp.Body.Close()
	answer, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, limit))
	if resp.StatusCode != http.StatusOK {
		return nil, &statusError{path, resp.StatusCode}
	}
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return nil, fmt.Errorf("%s answered with more than %d bytes", path, limit)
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
