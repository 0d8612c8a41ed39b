package connect

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"
)

// maxAnswer bounds what is read of a list of models.
const maxAnswer = 4 << 20

// ErrUntrusted means that no CA that we were given signed the daemon's certificate.
var ErrUntrusted = errors.New("its certificate is not signed by a CA that is trusted here")

// Discover completes an endpoint as a person typed it, by asking the daemon.
// Model, ContextTokens and CAFile may be left out.
func (t *Tool) Discover(ctx context.Context, e Endpoint) (Endpoint, error) {
	e, err := e.normalize()
	if err != nil {
		return e, err
	}
	return t.choose(e, remoteCatalog{ctx, e})
}

// remoteCatalog asks a daemon over HTTP.
type remoteCatalog struct {
	ctx      context.Context
	endpoint Endpoint
}

func (c remoteCatalog) List() ([]Model, error) {
	var list struct{ Data []Model }
	err := c.endpoint.Get(c.ctx, "/v1/models", &list)
	return list.Data, err
}

func (c remoteCatalog) Resolve(name string) (model Model, err error) {
	err = c.endpoint.Get(c.ctx, "/v1/models/"+name, &model)
	return model, err
}

// normalize checks and tidies what a person typed.
func (e Endpoint) normalize() (Endpoint, error) {
	e.Model = strings.TrimSpace(e.Model)
	e.Key = strings.TrimPrefix(strings.TrimSpace(e.Key), "Bearer ")
	if e.Key == "" || strings.ContainsFunc(e.Key, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII }) {
		return e, errors.New("a client key is one word that starts with lp_")
	}
	if e.ContextTokens != 0 && e.ContextTokens < 1024 {
		return e, fmt.Errorf("a window of %d tokens is too small; give it in full, such as 32768", e.ContextTokens)
	}
	return e.locate()
}

// locate tidies the address and the CA's path.
func (e Endpoint) locate() (_ Endpoint, err error) {
	if e.CAFile != "" {
		e.CAFile, err = filepath.Abs(e.CAFile)
		if err != nil {
			return e, err
		}
	}
	e.URL, err = baseURL(strings.TrimSpace(e.URL))
	return e, err
}

// baseURL drops a trailing /v1. With no scheme, only loopback is taken for plain HTTP.
func baseURL(typed string) (string, error) {
	bare := !strings.Contains(typed, "://")
	if bare {
		typed = "https://" + typed
	}
	u, err := url.Parse(typed)
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") || u.User != nil || u.RawQuery != "" {
		return "", errors.New("the address must look like https://gpu-box:8400")
	}
	if bare && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()) {
		u.Scheme = "http"
	}
	return u.Scheme + "://" + u.Host + strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), "/v1"), nil
}

func (e Endpoint) client() (*http.Client, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	if e.CAFile != "" {
		pem, err := os.ReadFile(e.CAFile)
		if err != nil {
			return nil, fmt.Errorf("read the CA: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", e.CAFile)
		}
	}
	// The agent is given this very address, so it must work with no redirect.
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: transport, Timeout: 30 * time.Second, CheckRedirect: noRedirect}, nil
}

// Get calls a route with the key, and decodes its answer into out.
func (e Endpoint) Get(ctx context.Context, path string, out any) error {
	e, err := e.normalize()
	if err != nil {
		return err
	}
	client, err := e.client()
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, e.URL+path, nil)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+e.Key)
	resp, err := client.Do(req)
	if err != nil {
		return e.explainUnreached(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	if resp.StatusCode == http.StatusOK && err == nil && json.Unmarshal(body, out) == nil {
		return nil
	}
	var answer struct{ Error struct{ Message string } }
	_ = json.Unmarshal(body, &answer) // Another program may be listening there, and answer in any form.
	return fmt.Errorf("%s answered %s: %s", req.URL, resp.Status,
		cmp.Or(answer.Error.Message, "that is no answer of Launchpad's; check the address, and whether it begins with https://"))
}

// explainUnreached words an error of the HTTP client's.
func (e Endpoint) explainUnreached(err error) error {
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		return fmt.Errorf("reach %s: %w", e.URL, ErrUntrusted)
	}
	return fmt.Errorf("reach %s: %w", e.URL, errors.Unwrap(err))
}
