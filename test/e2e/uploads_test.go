package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func TestUploadsThatAreDeclaredAndNotSentCostOthersNothing(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	for _, name := range []string{"first", "second", "third"} {
		key := b.Client(name)
		for i := range 32 {
			conn, err := b.SendHead(http.MethodPost, harness.Dialects[i%3].Path, key, harness.ContentLength(32<<20), "Expect: 100-continue")
			must(t, err)
			_, err = conn.Answer(time.Minute) // The daemon has begun to read the body, or has refused it.
			must(t, err)
		}
	}
	for _, m := range allManners {
		r := b.post(m.Path, m.Body(harness.Ask{Prompt: strings.Repeat("word ", 100_000), MaxTokens: 10, Stream: m.stream}))
		if !m.Succeeded(r) {
			t.Errorf("%s: %s", m, brief(r))
		}
	}
}

// showsRefusal checks that an operator can see that a client was refused with a status: in the ledger, the metrics and the log.
func (b *box) showsRefusal(t *testing.T, client string, status int64, logBefore string) {
	t.Helper()
	hasRow := func() bool {
		return slices.ContainsFunc(b.rowsOf(client), func(row gjson.Result) bool { return row.Get("http_status").Int() == status })
	}
	series := regexp.MustCompile(fmt.Sprintf(`launchpad_request_errors_total\{status="%d"\} [1-9]`, status))
	hasMetric := func() bool { return series.MatchString(b.Do(http.MethodGet, "/metrics", harness.AdminToken, nil).Body) }
	hasLog := func() bool { return strings.Contains(strings.TrimPrefix(b.Output(), logBefore), client) }
	harness.Eventually(t, "the refusal has a row", hasRow)
	harness.Eventually(t, "the refusal is in the metrics", hasMetric)
	harness.Eventually(t, "the log names the client", hasLog)
}

func TestAnUploadIsDroppedAfterTenSecondsWithoutAByte(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	key := b.Client("staller")
	logBefore := b.Output()
	zipped := harness.Compress("gzip", turn("hi", 10, false))
	var uploads sync.WaitGroup
	for _, upload := range []struct {
		path, sent string
		headers    []string
	}{
		{messagesPath, "", []string{harness.ContentLength(1000)}},
		{chatPath, `{"model":`, []string{harness.ContentLength(20 << 20)}},
		{harness.Responses.Path, "1\r\n{\r\n", []string{"Transfer-Encoding: chunked"}},
		{countPath, zipped[:5], []string{harness.ContentLength(len(zipped)), "Content-Encoding: gzip"}},
		{embeddingsPath, "\x28\xb5", []string{harness.ContentLength(100), "Content-Encoding: zstd"}},
	} {
		began := time.Now()
		conn, err := b.SendHead(http.MethodPost, upload.path, key, upload.headers...)
		must(t, err)
		fmt.Fprint(conn, upload.sent)
		uploads.Go(func() {
			resp, err := conn.Answer(30 * time.Second)
			if err != nil {
				t.Errorf("%s: the upload is not dropped: %v", upload.path, err)
			} else if resp.StatusCode != http.StatusRequestTimeout || time.Since(began) < 9*time.Second {
				t.Errorf("%s: status %d after %s", upload.path, resp.StatusCode, time.Since(began))
			}
		})
	}

	// Meanwhile, an upload that is slow but never silent takes longer than that, and is served.
	body := turn(strings.Repeat("word ", 20_000), 10, false)
	steady, err := b.SendHead(http.MethodPost, chatPath, b.key, harness.ContentLength(len(body)))
	must(t, err)
	for piece := range slices.Chunk([]byte(body), len(body)/12+1) {
		time.Sleep(time.Second)
		_, _ = steady.Write(piece) // The status says more than a write's error.
	}
	resp, err := steady.Answer(time.Minute)
	uploads.Wait()
	must(t, err)
	equal(t, "the status of the steady upload", resp.StatusCode, http.StatusOK)
	if !t.Failed() {
		b.showsRefusal(t, "staller", http.StatusRequestTimeout, logBefore)
	}
}

func TestARefusalForLackOfMemoryIsSeenByTheOperator(t *testing.T) {
	b := newBox(t, enginetest.Options{}, "    max_concurrency: 1", smallestBudget)
	key := b.Client("bulky")
	b.engine.Queue(enginetest.Reply{Stall: make(chan struct{})})
	b.begin(t, messagesPath, turn("hog", 10, true), "Hello")
	logBefore := b.Output()

	// The bodies wait behind the hog, and come to more than the client's half of the budget.
	const bodies = 5
	large := turn(strings.Repeat("x", 8<<20), 10, false)
	answers := make(chan harness.Response, bodies)
	for range bodies {
		go func() { answers <- b.postWithin(t, time.Minute, messagesPath, key, large) }()
	}
	want(t, <-answers, http.StatusServiceUnavailable)
	b.showsRefusal(t, "bulky", http.StatusServiceUnavailable, logBefore)
}

// sendKeylessHeads starts a request on every kind of route, with no key and a body that never comes.
func (b *box) sendKeylessHeads(t *testing.T) map[string]*harness.Conn {
	conns := map[string]*harness.Conn{}
	for _, route := range []string{
		"GET /healthz", "HEAD /healthz", "GET /readyz", "GET /metrics", "GET /", "GET /sign-in", "POST /sign-in", "POST /setup",
		"GET /v1/models", "GET /v1/responses", "POST /v1/messages", "OPTIONS /v1/messages", "POST /v1/nothing",
		"GET /api/v1/status", "POST /api/v1/clients", "PUT /nothing", "GET /healthz/", "OPTIONS *",
	} {
		for _, framing := range []string{harness.ContentLength(1000), "Transfer-Encoding: chunked"} {
			method, path, _ := strings.Cut(route, " ")
			conn, err := b.SendHead(method, path, "", framing)
			must(t, err)
			conns[route+" with "+framing] = conn
		}
	}
	return conns
}

func TestAKeylessRequestWhoseBodyNeverComesIsClosed(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	deadline := time.Now().Add(40 * time.Second)
	var readers sync.WaitGroup
	for name, conn := range b.sendKeylessHeads(t) {
		must(t, conn.SetReadDeadline(deadline))
		readers.Go(func() {
			if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
				t.Errorf("%s is still open", name)
			}
		})
	}
	readers.Wait()
}

func TestAKeylessRequestWhoseBodyNeverComesDoesNotStallAStop(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	b.sendKeylessHeads(t)
	// Connections are accepted in order, so the daemon has the others once it answers a new one.
	last, err := b.SendHead(http.MethodGet, "/healthz", "")
	must(t, err)
	_, err = last.Answer(time.Minute)
	must(t, err)

	began := time.Now()
	b.Signal(syscall.SIGTERM)
	harness.Eventually(t, "the daemon exits", func() bool { return b.Exited() || time.Since(began) > 40*time.Second })
	if !b.Exited() {
		t.Fatal("the daemon still runs 40 s after SIGTERM")
	}
	equal(t, "exit status", b.Wait(), 0)
}
