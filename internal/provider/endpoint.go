package provider

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"launchpad/internal/dialect"
)

const anthropicVersion = "2023-06-01"

// transport is called with no http.Client, so that no redirect can carry a key elsewhere.
var transport = &http.Transport{
	Proxy:               http.ProxyFromEnvironment,
	DialContext:         (&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}).DialContext,
	TLSHandshakeTimeout: 10 * time.Second,
	ForceAttemptHTTP2:   true,
	HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	MaxIdleConnsPerHost: 256,
	IdleConnTimeout:     90 * time.Second,
}

// endpoint is a provider with its key in the clear. It does not change once published.
type endpoint struct {
	record
	key      string
	registry *Registry
}

func (e *endpoint) post(ctx context.Context, path string, body []byte, client http.Header) (*http.Response, error) {
	if e.registry.Stopped() {
		return nil, &dialect.Error{Status: http.StatusForbidden, Message: "an administrator has stopped all requests to providers"}
	}
	if e.Problem != "" {
		return nil, &dialect.Error{
			Status: http.StatusBadGateway, Cause: errors.New(e.Problem),
			Message: "Launchpad cannot read its key for the provider " + e.Name + "; an administrator must give it again",
		}
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.BaseURL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "launchpad")
	if e.Kind == Anthropic {
		req.Header.Set("X-Api-Key", e.key)
		req.Header.Set("Anthropic-Version", cmp.Or(client.Get("Anthropic-Version"), anthropicVersion))
		if betas := client.Values("Anthropic-Beta"); len(betas) > 0 {
			req.Header.Set("Anthropic-Beta", strings.Join(betas, ","))
		}
	} else if e.key != "" {
		req.Header.Set("Authorization", "Bearer "+e.key)
	}
	return send(transport, req)
}
