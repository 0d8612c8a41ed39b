package driver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginehttp"
	"launchpad/engine/spec"
)

const (
	// questionTimeout bounds everything that we ask an engine, except generation.
	questionTimeout = 20 * time.Second
	maxAnswerBytes  = 64 << 20
)

// Client asks one engine questions. It is safe for concurrent use.
type Client struct {
	// BaseURL has no trailing slash or /v1.
	BaseURL string
	// Socket is the Unix socket through which BaseURL is reached, or "".
	Socket string
	// HTTP carries the questions, and the requests of Launchpad's clients too.
	HTTP *enginehttp.Client
	// Launch is how the engine was started. It is zero for an attached one.
	Launch Launch

	// described is what Describe last found.
	described atomic.Pointer[Facts]
}

// NewClient returns a client for a valid URL. socket and key may be empty.
func NewClient(rawURL, socket, key string) *Client {
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"launchpad"}}
	if key := strings.TrimSpace(key); key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
	base := spec.BaseURL(rawURL)
	parsed, _ := url.Parse(base)
	return &Client{BaseURL: base, Socket: socket, HTTP: enginehttp.New(parsed, socket, header)}
}

// Health asks /health, or for the list of models on a server that has no such route.
func (c *Client) Health(ctx context.Context) error {
	_, err := c.Ask(ctx, "/health", nil)
	if IsMissing(err) {
		_, err = c.Ask(ctx, "/v1/models", nil)
	}
	return err
}

// Ask sends a POST, or a GET if body is nil, and returns the JSON answer.
func (c *Client) Ask(ctx context.Context, path string, body []byte) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, questionTimeout)
	defer cancel()
	answer, err := c.Fetch(ctx, path, body)
	return gjson.ParseBytes(answer), err
}

// Fetch is Ask for any kind of answer, with no time limit of its own.
func (c *Client) Fetch(ctx context.Context, path string, body []byte) ([]byte, error) {
	return c.fetchUpTo(ctx, path, body, maxAnswerBytes)
}

// fetchUpTo is Fetch that fails if the answer is longer than limit bytes.
func (c *Client) fetchUpTo(ctx context.Context, path string, body []byte, limit int64) ([]byte, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	resp, err := c.HTTP.Do(ctx, method, path, body, nil)
	if err != nil {
		return nil, err
	}
	return readUpTo(path, resp, limit)
}

// ReadAnswer reads and closes a response's body. Any status but 200 is a *StatusError.
func ReadAnswer(path string, resp *http.Response) ([]byte, error) {
	return readUpTo(path, resp, maxAnswerBytes)
}

func readUpTo(path string, resp *http.Response, limit int64) ([]byte, error) {
	defer resp.Body.Close()
	answer, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, limit))
	if resp.StatusCode != http.StatusOK {
		return nil, &StatusError{Path: path, Status: resp.StatusCode}
	}
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return nil, fmt.Errorf("%s answered with more than %d bytes", path, limit)
	}
	return answer, err
}
