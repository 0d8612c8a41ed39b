package control

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"

	"launchpad/internal/base/socket"
)

// ErrNoDaemon means that nothing listens on a state directory's socket.
var ErrNoDaemon = errors.New("no daemon is running")

// Client calls one daemon's admin API.
type Client struct {
	http        *http.Client
	base, token string
	// ifMatch is the revision on which changes are conditional, or "".
	ifMatch string
	// explain says why the daemon could not be reached.
	explain func(error) error
}

// Local returns a client of the daemon that has stateDir.
func Local(stateDir string) *Client {
	dial := func(context.Context, string, string) (net.Conn, error) { return socket.DialAt(SocketPath(stateDir)) }
	explain := func(err error) error {
		if errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("%s is not yours to open; use sudo, or give --url and set LAUNCHPAD_ADMIN_TOKEN", stateDir)
		}
		return fmt.Errorf("%w on the state directory %s; start it, or point at it with --config, LAUNCHPAD_STATE_DIR or --url", ErrNoDaemon, stateDir)
	}
	return &Client{http: &http.Client{Transport: &http.Transport{DialContext: dial}}, base: "http://localhost", explain: explain}
}

// Remote returns a client of the daemon at an address.
func Remote(address, token string) *Client {
	explain := func(err error) error { return fmt.Errorf("reach %s: %w", address, err) }
	return &Client{http: http.DefaultClient, base: strings.TrimRight(address, "/"), token: token, explain: explain}
}

// IfMatch returns a client whose changes are refused unless an ETag is still current.
func (c *Client) IfMatch(etag string) *Client {
	conditional := *c
	conditional.ifMatch = etag
	return &conditional
}

// Open calls a path under /api/v1, and returns the body of a successful answer
// for the caller to close. in is sent as it is if it is a reader, else as JSON.
func (c *Client) Open(ctx context.Context, method, path string, in any) (io.ReadCloser, error) {
	resp, err := c.Do(ctx, method, path, in)
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}

// Do works like Open, but returns the whole response.
func (c *Client) Do(ctx context.Context, method, path string, in any) (*http.Response, error) {
	body, isReader := in.(io.Reader)
	if in != nil && !isReader {
		data, err := json.Marshal(in)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(data)
	}
	req, err := http.NewRequestWithContext(ctx, method, c.base+"/api/v1"+path, body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	if c.ifMatch != "" {
		req.Header.Set("If-Match", c.ifMatch)
	}
	resp, err := c.http.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, cmp.Or(ctx.Err(), c.explain(failure.Err))
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		defer resp.Body.Close()
		return nil, refusal(resp)
	}
	return resp, nil
}

// Call works like Open, and decodes the answer into out, unless out is nil or the answer is empty.
func (c *Client) Call(ctx context.Context, method, path string, in, out any) error {
	body, err := c.Open(ctx, method, path, in)
	if err != nil {
		return err
	}
	defer body.Close()
	if out == nil {
		return nil
	}
	if err := json.NewDecoder(body).Decode(out); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// refusal turns the API's problem document into an error.
func refusal(resp *http.Response) error {
	var document struct {
		Detail string
		Errors []struct{ Location, Message string }
	}
	_ = json.NewDecoder(resp.Body).Decode(&document) // Another program may be listening there, and answer in any form.
	message := cmp.Or(document.Detail, resp.Status)
	for _, e := range document.Errors {
		// The detail may repeat the first of the errors.
		if !strings.Contains(message, e.Message) {
			message += fmt.Sprintf("; %s: %s", strings.TrimPrefix(e.Location, "body."), e.Message)
		}
	}
	return errors.New(message)
}
