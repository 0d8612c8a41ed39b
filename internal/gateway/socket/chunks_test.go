package socket

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func newServer(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Listener, server.Config.ConnContext = Listener{server.Listener}, Remember
	t.Cleanup(server.Close)
	return server
}

var parts = []string{"first", "0\r\n\r\n", "", strings.Repeat("long", 1<<20), "x"}

func sendParts(w http.ResponseWriter, r *http.Request) {
	flusher := FlusherFor(r)
	var buf []byte
	for _, part := range parts {
		buf = flusher.Send(w, append(buf, part...))
	}
	_, _ = io.WriteString(w, "last")
}

func TestFlushedPartsArriveWholeInEveryProtocol(t *testing.T) {
	for name, start := range map[string]func(*httptest.Server){
		"HTTP/1.1": (*httptest.Server).Start,
		"TLS":      (*httptest.Server).StartTLS,
		"HTTP/2":   func(s *httptest.Server) { s.EnableHTTP2 = true; s.StartTLS() },
	} {
		server := newServer(t, sendParts)
		start(server)
		for range 2 { // the second is on the same connection
			resp, err := server.Client().Get(server.URL)
			if err != nil {
				t.Fatal(err)
			}
			got, err := io.ReadAll(resp.Body)
			if _ = resp.Body.Close(); err != nil || string(got) != strings.Join(parts, "")+"last" {
				t.Errorf("%s: %d bytes, %v", name, len(got), err)
			}
		}
	}
}

func ask(t *testing.T, server *httptest.Server, protocol string) net.Conn {
	server.Start()
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	fmt.Fprintf(conn, "GET / %s\r\nHost: test\r\n\r\n", protocol)
	return conn
}

// nginx speaks HTTP/1.0 to its upstream unless it is told otherwise.
func TestHTTP10GetsNoChunks(t *testing.T) {
	got, _ := io.ReadAll(ask(t, newServer(t, sendParts), "HTTP/1.0"))
	if _, body, _ := bytes.Cut(got, []byte("\r\n\r\n")); string(body) != strings.Join(parts, "")+"last" {
		t.Errorf("got %.200q", got)
	}
}

func TestAClientThatStopsReadingEndsItsRequest(t *testing.T) {
	ended := make(chan struct{})
	ask(t, newServer(t, func(w http.ResponseWriter, r *http.Request) {
		defer close(ended)
		flusher := FlusherFor(r)
		flusher.Send(w, []byte("first"))
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(10 * time.Millisecond))
		for r.Context().Err() == nil {
			flusher.Send(w, make([]byte, 1<<20))
		}
	}), "HTTP/1.1")
	<-ended
}
