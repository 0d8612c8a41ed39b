package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"

	"github.com/tidwall/gjson"
)

// Response is a whole answer. A Status of 0 means that none came, and Body says why.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// Get reads a gjson path from the body.
func (r Response) Get(path string) gjson.Result { return gjson.Get(r.Body, path) }

// Open sends a request and returns as soon as its status arrives. A body that
// is not a string or nil is sent as JSON. header holds names and values in turn.
func (d *Daemon) Open(ctx context.Context, method, path, key string, body any, header ...string) (*http.Response, error) {
	var data []byte
	if text, ok := body.(string); ok {
		data = []byte(text)
	} else if body != nil {
		data, _ = json.Marshal(body) // Tests pass plain values, which always encode.
	}
	req, err := http.NewRequestWithContext(ctx, method, d.URL+path, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if key != "" {
		req.Header.Set("Authorization", "Bearer "+key)
	}
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	return d.HTTP.Do(req)
}

// Do is Open, read to the end. It may be called from any goroutine.
func (d *Daemon) Do(method, path, key string, body any, header ...string) Response {
	resp, err := d.Open(d.t.Context(), method, path, key, body, header...)
	if err != nil {
		return Response{Body: err.Error()}
	}
	return Read(resp)
}

// Read finishes an answer that Open began.
func Read(resp *http.Response) Response {
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return Response{Body: string(data) + err.Error()}
	}
	return Response{resp.StatusCode, resp.Header, string(data)}
}

// Admin calls a route under /api/v1, which must succeed.
func (d *Daemon) Admin(method, path string, body any) Response {
	d.t.Helper()
	r := d.Do(method, "/api/v1"+path, AdminToken, body)
	if r.Status/100 != 2 {
		d.t.Fatalf("%s %s: %d %s", method, path, r.Status, r.Body)
	}
	return r
}

// Client makes a client and returns a key of it.
func (d *Daemon) Client(name string) string {
	d.t.Helper()
	d.Admin(http.MethodPost, "/clients", map[string]string{"name": name})
	return d.Admin(http.MethodPost, "/clients/"+url.PathEscape(name)+"/keys", `{"label":"laptop"}`).Get("secret").String()
}

// Limit gives a client one cost limit.
func (d *Daemon) Limit(client, window, dollars string) {
	d.t.Helper()
	d.Admin(http.MethodPut, "/clients/"+url.PathEscape(client)+"/limits",
		map[string]any{"limits": []any{map[string]string{"dimension": "cost", "window": window, "amount": dollars}}})
}

// Usage is what the admin API says that a client used.
type Usage struct {
	Requests  int64  `json:"requests"`
	Fresh     int64  `json:"fresh_input_tokens"`
	CacheRead int64  `json:"cache_read_tokens"`
	Output    int64  `json:"output_tokens"`
	Cost      string `json:"estimated_cost"`
}

// Usage returns a client's totals.
func (d *Daemon) Usage(client string) (u Usage) {
	d.t.Helper()
	if err := json.Unmarshal([]byte(d.Totals(client).Raw), &u); err != nil {
		d.t.Fatal(err)
	}
	return u
}

// Totals returns all the fields of a client's totals.
func (d *Daemon) Totals(client string) gjson.Result {
	d.t.Helper()
	return d.Admin(http.MethodGet, "/usage?client="+url.QueryEscape(client), nil).Get("totals")
}
