package enginehttp

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"launchpad/internal/base/socket"
)

// serve puts both ends on socket.Conn, so these tests cover that too.
func serve(t *testing.T, handler http.HandlerFunc) (*Client, *httptest.Server) {
	server := httptest.NewUnstartedServer(handler)
	server.Listener = socket.Listener{Listener: server.Listener}
	server.Start()
	t.Cleanup(server.Close)
	base, _ := url.Parse(server.URL + "/under")
	return New(base, "", http.Header{"Authorization": {"Bearer key"}}), server
}

func fetch(t *testing.T, c *Client, body []byte) string {
	t.Helper()
	resp, err := c.Do(t.Context(), http.MethodPost, "/path", body, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestBodiesOfAnySizeArriveWhole(t *testing.T) {
	c, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(http.StatusEarlyHints)
		fmt.Fprintf(w, "%s %s %x %s", r.URL.Path, r.Header.Get("Authorization"), sha256.Sum256(body), body)
	})
	for _, size := range []int{0, 1, smallBody / 7, smallBody, 3 << 20} {
		body := bytes.Repeat([]byte("0123456"), size)
		if got := fetch(t, c, body); got != fmt.Sprintf("/under/path Bearer key %x %s", sha256.Sum256(body), body) {
			t.Errorf("%d bytes: got %.100s", len(body), got)
		}
	}
}

func TestAConnectionIsReusedUntilTheServerClosesIt(t *testing.T) {
	c, server := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RemoteAddr) })
	first := fetch(t, c, nil)
	if second := fetch(t, c, nil); second != first {
		t.Errorf("from %s, then from %s", first, second)
	}
	server.CloseClientConnections()
	if third := fetch(t, c, nil); third == first {
		t.Error("a closed connection answered")
	}
}

func TestARefusalBeforeTheBodyIsReadIsHeard(t *testing.T) {
	c, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "too big", http.StatusRequestEntityTooLarge)
	})
	if got := fetch(t, c, make([]byte, 64<<20)); got != "too big\n" {
		t.Errorf("got %q", got)
	}
}

func TestCancellingOrClosingReachesTheServer(t *testing.T) {
	left := make(chan struct{})
	c, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		left <- struct{}{}
	})
	ctx, cancel := context.WithCancel(t.Context())
	resp, _ := c.Do(ctx, http.MethodGet, "/", nil, nil)
	cancel()
	if _, err := io.ReadAll(resp.Body); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-left
	resp, _ = c.Do(t.Context(), http.MethodGet, "/", nil, nil)
	_ = resp.Body.Close()
	<-left
}

func TestACutAnswerIsAnError(t *testing.T) {
	c, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	resp, _ := c.Do(t.Context(), http.MethodGet, "/", nil, nil)
	if _, err := io.ReadAll(resp.Body); !errors.Is(err, io.ErrUnexpectedEOF) && !errors.As(err, new(*net.OpError)) {
		t.Errorf("got %v", err)
	}
}

func TestACertificateIsVerified(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	base, _ := url.Parse(server.URL)
	if _, err := New(base, "", nil).Do(t.Context(), http.MethodGet, "/", nil, nil); err == nil || !bytes.Contains([]byte(err.Error()), []byte("certificate")) {
		t.Errorf("got %v", err)
	}
}

func TestAnAnswerClosedEarlyDoesNotReadAsWhole(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	base, _ := url.Parse(server.URL)
	resp, err := New(base, "", nil).Do(t.Context(), http.MethodGet, "/", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	_ = resp.Body.Close()
	if _, err := io.ReadAll(resp.Body); err == nil {
		t.Error("it ended cleanly")
	}
}

func TestAConnectionIsNotReusedNearTheEnginesOwnTimeout(t *testing.T) {
	c, _ := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RemoteAddr) })
	first := fetch(t, c, nil)
	c.mu.Lock()
	for _, conn := range c.idle {
		conn.since = conn.since.Add(-4 * time.Second) // vLLM closes it at five
	}
	c.mu.Unlock()
	if second := fetch(t, c, nil); second == first {
		t.Error("it was reused")
	}
}
