package gateway

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"launchpad/engine/enginetest"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// serveAs serves a request of the named client's, and drops the answer.
func (b *box) serveAs(client, body string) {
	in := b.incoming(body)
	in.Caller.Client = client
	b.gateway.Serve(b.t.Context(), httptest.NewRecorder(), in)
}

func TestWorkThatEndsInAFreeFailureStillCountsAgainstAClientsTurn(t *testing.T) {
	b := newBox(t)
	start := make(chan struct{})
	b.engine.Script(func(r enginetest.Request) enginetest.Reply {
		if strings.Contains(string(r.Body), "doomed") {
			return enginetest.Reply{Events: append(textEvents(4000), `{"error":{"code":400,"message":"no"}}`)}
		}
		return enginetest.Reply{Wait: start, Usage: &enginetest.Usage{Prompt: 1500, Completion: 1}}
	})
	var requests sync.WaitGroup
	requests.Go(func() { b.serveAs("first", turn("hog", 10, false)) })
	eventually(t, "the slot is taken", func() bool { return b.engine.Active() == 1 })
	const each = 5
	for range each {
		requests.Go(func() { b.serveAs("wasteful", turn("doomed", 5000, false)) })
		requests.Go(func() { b.serveAs("honest", turn("hi", 10, false)) })
	}
	eventually(t, "all wait", func() bool { return b.gateway.Waiting("coder") == 2*each })
	close(start)
	requests.Wait()

	// One doomed request takes more of the engine than all the honest ones, so most of them go last.
	sent := b.engine.Requests()
	for i, r := range sent[len(sent)-3:] {
		if !strings.Contains(string(r.Body), "doomed") {
			t.Errorf("an honest request was number %d of %d", len(sent)-2+i, len(sent))
		}
	}
}

func textEvents(n int) (events []string) {
	for range n {
		events = append(events, `{"choices":[{"delta":{"content":"word"}}]}`)
	}
	return events
}

// behind serves a fake engine behind a handler of the test's, which calls next for what it leaves to the fake.
func behind(t *testing.T, front func(w http.ResponseWriter, r *http.Request, next http.Handler)) *enginetest.Engine {
	fake := enginetest.Handler(engineOptions)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { front(w, r, fake) }))
	t.Cleanup(server.Close)
	fake.URL = server.URL
	return fake
}

func TestHangingUpFreesNoPlaceAtATokenizerThatIsStillCounting(t *testing.T) {
	var begun atomic.Int64
	finish := make(chan struct{})
	b := newBoxOn(t, behind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path == "/tokenize" && r.ContentLength > 10_000 {
			begun.Add(1)
			<-finish // A real tokenizer does not stop for a hang-up.
		}
		next.ServeHTTP(w, r)
	}))
	var counts sync.WaitGroup
	for range 8 {
		ctx, hangUp := context.WithCancel(t.Context())
		counts.Go(func() { _, _ = b.gateway.CountTokens(ctx, b.incoming(turn(strings.Repeat("word ", 4000), 10, false))) })
		time.Sleep(50 * time.Millisecond)
		hangUp()
	}
	if n := begun.Load(); n > 2 {
		t.Errorf("one client has the tokenizer count %d prompts at once", n)
	}
	close(finish)
	counts.Wait()
}

// deafConn stops reading from its connection once it has had the start of an answer.
type deafConn struct {
	net.Conn
	read   int
	closed <-chan struct{}
}

func (c *deafConn) Read(p []byte) (int, error) {
	if c.read > 64<<10 {
		<-c.closed
		return 0, net.ErrClosed
	}
	n, err := c.Conn.Read(p)
	c.read += n
	return n, err
}

// An HTTP/2 stream's deadline fails no write while the whole connection is stuck.
func TestAnHTTP2ClientThatReadsNothingIsDroppedAndItsModelStopped(t *testing.T) {
	b := newBox(t)
	chunk := fmt.Sprintf(`{"choices":[{"padding":%q,"delta":{"content":"word"}}]}`, strings.Repeat("x", 32<<10))
	endless := enginetest.Reply{Stall: make(chan struct{})}
	for range 1000 {
		endless.Events = append(endless.Events, chunk)
	}
	b.engine.Queue(endless)

	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b.gateway.Serve(r.Context(), w, b.incoming(turn("hi", 10_000, true)))
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	closed := make(chan struct{})
	defer close(closed)
	transport := server.Client().Transport.(*http.Transport)
	transport.HTTP2 = &http.HTTP2Config{MaxReceiveBufferPerStream: 1 << 30}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return &deafConn{Conn: conn, closed: closed}, err
	}
	must(server.Client().Get(server.URL))

	go b.serveAs("other", turn("hello", 10, false))
	eventually(t, "both requests have ended", func() bool { return len(b.rows) == 2 })
}
