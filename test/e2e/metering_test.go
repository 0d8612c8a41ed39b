package e2e

import (
	"bufio"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func usage(prompt, cached, output int64) *enginetest.Usage {
	return &enginetest.Usage{Prompt: prompt, Cached: cached, Completion: output}
}

// begin starts a stream and reads it up to the given text. The rest is the caller's to read, or to hang up on.
func (b *box) begin(t *testing.T, path, body, until string, header ...string) (resp *http.Response, hangUp func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	resp, err := b.Open(ctx, http.MethodPost, path, b.key, body, header...)
	must(t, err)
	for lines := bufio.NewScanner(resp.Body); lines.Scan(); {
		if strings.Contains(lines.Text(), until) {
			return resp, cancel
		}
	}
	t.Fatalf("the stream ended, with status %d, before %q", resp.StatusCode, until)
	return nil, nil
}

func (b *box) awaitRequests(t *testing.T, n int64) {
	t.Helper()
	harness.Eventually(t, "the request is settled", func() bool { return b.Usage("ci").Requests == n })
}

func TestANewPricePricesTheNextRequestOnly(t *testing.T) {
	b := newBox(t, richReply)
	want(t, b.post(messagesPath, turn("hi", 100, false)), http.StatusOK)
	b.Admin(http.MethodPut, "/prices", `{"model":"coder","input_per_million":"0.15","output_per_million":"0.60"}`)
	equal(t, "cost before the next request", b.Usage("ci").Cost, "0.00024")
	want(t, b.post(messagesPath, turn("hi", 100, true)), http.StatusOK)
	equal(t, "cost with a blank cache-read rate", b.Usage("ci").Cost, "0.001776")
}

func TestAHangUpStopsTheEngineAndPaysForWhatItHad(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	conversation := []string{"X-Claude-Code-Session-Id", "one"}
	b.engine.Queue(enginetest.Reply{Usage: usage(1000, 0, 1)}, enginetest.Reply{Text: []string{"a", "b", "last"}, Stall: make(chan struct{})})
	want(t, b.post(messagesPath, turn(strings.Repeat("x", 4000), 100, true), conversation...), http.StatusOK)
	_, hangUp := b.begin(t, messagesPath, turn(strings.Repeat("x", 6000), 100, true), "last", conversation...)
	hangUp()
	b.awaitRequests(t, 2)
	harness.Eventually(t, "the engine is stopped", func() bool { return b.engine.Cancelled() == 1 })
	used := b.Usage("ci")
	if used.CacheRead != 1000 || used.Fresh < 1450 || used.Fresh > 1550 || used.Output != 4 {
		t.Errorf("got %+v; want the previous prompt cached, about 500 more fresh, and three more of output", used)
	}
	equal(t, "estimated rows", b.Totals("ci").Get("estimated_requests").Int(), 1)
}

func TestAHangUpBeforeTheFirstTokenStopsTheEngine(t *testing.T) {
	b := newBox(t, enginetest.Options{Default: enginetest.Reply{Hang: true}})
	for i, stream := range []bool{true, false} {
		ctx, hangUp := context.WithCancel(t.Context())
		go func() { _, _ = b.Open(ctx, http.MethodPost, chatPath, b.key, turn("hello", 100, stream)) }()
		harness.Eventually(t, "the engine has the request", func() bool { return len(b.engine.Requests()) > i })
		hangUp()
		harness.Eventually(t, "the engine is stopped", func() bool { return b.engine.Cancelled() > i })
	}
	b.awaitRequests(t, 2)
	if used := b.Usage("ci"); used.Fresh == 0 || used.Output != 0 {
		t.Errorf("got %+v, want the prompts alone", used)
	}
}

func TestARequestGivenUpInTheQueueCostsNothing(t *testing.T) {
	b := newBox(t, enginetest.Options{}, "    max_concurrency: 1")
	release := make(chan struct{})
	b.engine.Queue(enginetest.Reply{Stall: release, Usage: usage(10, 0, 1)})
	running, _ := b.begin(t, messagesPath, turn("first", 100, true), "Hello")
	ctx, hangUp := context.WithCancel(t.Context())
	go func() { _, _ = b.Open(ctx, http.MethodPost, messagesPath, b.key, turn("second", 100, true)) }()
	waiting := func() int64 { return b.Admin(http.MethodGet, "/status", nil).Get("models.0.waiting").Int() }
	harness.Eventually(t, "it queues", func() bool { return waiting() == 1 })
	hangUp()
	harness.Eventually(t, "it has left", func() bool { return waiting() == 0 })
	close(release)
	want(t, harness.Read(running), http.StatusOK, "message_stop")
	equal(t, "usage", b.Usage("ci"), harness.Usage{Requests: 1, Fresh: 10, Output: 1, Cost: "0.0000021"})
}

func TestCountsThatNeverCameAreEstimatedAndShownToTheClient(t *testing.T) {
	b := newBox(t, enginetest.Options{Default: enginetest.Reply{NoUsage: true}})
	r := b.post(messagesPath, turn(strings.Repeat("word ", 800), 100, false))
	used := b.Usage("ci")
	if used.Fresh < 900 || used.Output == 0 || r.Get("usage.input_tokens").Int() != used.Fresh || r.Get("usage.output_tokens").Int() != used.Output {
		t.Errorf("the ledger has %+v and the client %s", used, r.Get("usage"))
	}
	equal(t, "estimated rows", b.Totals("ci").Get("estimated_requests").Int(), 1)
}

func TestAnUnreportedCacheCountIsNotTakenForZero(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	b.engine.Queue(enginetest.Reply{Events: []string{
		`{"choices":[{"index":0,"delta":{"content":"hi"},"finish_reason":"stop"}]}`,
		`{"choices":[],"usage":{"prompt_tokens":50,"completion_tokens":1,"prompt_tokens_details":null}}`, "[DONE]",
	}})
	want(t, b.post(messagesPath, turn("hi", 100, true)), http.StatusOK)
	equal(t, "rows with no cache count", b.Totals("ci").Get("cache_unreported_requests").Int(), 1)
}

func TestPromptsAndSecretsAreNeitherStoredNorLogged(t *testing.T) {
	const private = "a-private-phrase"
	b := newBox(t, enginetest.Options{Default: enginetest.Reply{Text: []string{private}}})
	quoting := `{"error":{"message":"cannot handle ` + private + `"}}`
	b.engine.Queue(enginetest.Reply{Status: 400, Body: quoting}, enginetest.Reply{Status: 500, Body: quoting}, enginetest.Reply{Status: 500, Body: quoting})
	for range 3 {
		b.post(messagesPath, turn(private, 100, true))
	}
	b.post(messagesPath, `{"model":"coder","max_tokens":1,"messages":[{"role":"`+private+`"}]}`)
	want(t, b.post(messagesPath, turn(private, 100, true)), http.StatusOK)
	stored, err := os.ReadFile(filepath.Join(b.StateDir, "launchpad.db"))
	must(t, err)
	for _, secret := range []string{private, b.key, harness.AdminToken} {
		if strings.Contains(string(stored)+b.Output(), secret) {
			t.Errorf("%s was kept", secret)
		}
	}
}
