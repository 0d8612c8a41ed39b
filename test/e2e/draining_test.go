package e2e

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/internal/provider/providertest"
	"launchpad/test/harness"
)

// inBackground makes a request, and returns the function that waits for its answer.
func inBackground(t *testing.T, ask func() harness.Response) (await func() harness.Response) {
	answered := make(chan harness.Response, 1)
	go func() { answered <- ask() }()
	return func() harness.Response {
		t.Helper()
		harness.Eventually(t, "the request is answered", func() bool { return len(answered) > 0 })
		return <-answered
	}
}

func TestAnAdaptersAnswerFreesItsSlotInTheNextDaemon(t *testing.T) {
	b := newBox(t, enginetest.Options{Adapters: []string{"sql"}}, "    max_concurrency: 1")
	release := make(chan struct{})
	b.engine.Queue(enginetest.Reply{Wait: release})
	running := inBackground(t, func() harness.Response { return b.askFor("sql") })
	harness.Eventually(t, "the slot is taken", func() bool { return b.engine.Active() == 1 })
	queued := inBackground(t, func() harness.Response { return b.askFor("coder") })
	harness.Eventually(t, "a request waits for it", func() bool { return b.waiting() == 1 })
	b.Upgrade()
	close(release)
	want(t, running(), http.StatusOK)
	want(t, queued(), http.StatusOK)
}

func TestATurnThatIsGivenBackAtACapFreesItsSlotInTheNextDaemon(t *testing.T) {
	t.Parallel()
	engine := enginetest.Handler(enginetest.Options{OwnedBy: "vllm", Tokenize: true, ContextTokens: 16384})
	counting, finishCount := make(chan struct{}), make(chan struct{})
	noteCounting := sync.OnceFunc(func() { close(counting) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path == "/tokenize" && bytes.Contains(body, []byte("second")) {
			noteCounting()
			select {
			case <-finishCount:
			case <-t.Context().Done():
			}
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		engine.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	d := harness.Start(t, harness.Attached(server.URL)+"    max_concurrency: 2\n")
	b := &box{d, engine, d.Client("ci")}
	b.Admin(http.MethodPut, "/prices", `{"model":"coder","input_per_million":"0","output_per_million":"1000"}`)
	b.Limit("ci", "month", "0.102") // It has room for one request's hold.
	finishFirst := b.stalled(t, "first")
	second := inBackground(t, func() harness.Response { return b.post(messagesPath, turn("second", 100, true)) })
	harness.Eventually(t, "the second request has a slot, and is being counted", func() bool {
		select {
		case <-counting:
			return true
		default:
			return false
		}
	})
	b.Upgrade()
	close(finishCount)

	other := b.Client("other")
	third := inBackground(t, func() harness.Response { return b.Do(http.MethodPost, messagesPath, other, turn("third", 100, true)) })
	want(t, third(), http.StatusOK, "message_stop")
	equal(t, "requests at the engine, while the second waits for the cap", len(engine.Requests()), 2)
	want(t, finishFirst(), http.StatusOK, "message_stop")
	want(t, second(), http.StatusOK, "message_stop")
}

func TestADrainingDaemonSendsNothingToASearchServiceThatWasDenied(t *testing.T) {
	b, denied := newSearchBox(t)
	release := make(chan struct{})
	reply := searchFor("tides")
	reply.Wait = release
	b.engine.Queue(reply)
	m := streamedManners[0]
	answer := inBackground(t, func() harness.Response { return b.askWith(m, searchTool[m.Dialect]) })
	harness.Eventually(t, "the model has the request", func() bool { return b.engine.Active() == 1 })
	b.Upgrade()
	b.Admin(http.MethodPost, "/providers", map[string]string{"name": "other", "kind": "searxng", "base_url": providertest.NewSearXNG(t).URL + "/search"})
	b.Admin(http.MethodPatch, "/clients/ci", `{"providers":["other"]}`)
	close(release)
	want(t, answer(), http.StatusOK, `"error_code":"unavailable"`)
	equal(t, "the queries that it got", strings.Join(denied.Queries(), ","), "")
}

func TestAModelThatADrainingDaemonRoutedToKeepsItsConversation(t *testing.T) {
	b := newAutoBox(t, "on")
	release := make(chan struct{})
	b.large.Queue(enginetest.Reply{Wait: release})
	first := inBackground(t, func() harness.Response { return b.post(chatPath, auto("", "prove it")) })
	harness.Eventually(t, "the large model has the request", func() bool { return b.large.Active() == 1 })
	b.Upgrade()
	close(release)
	want(t, first(), http.StatusOK)
	equal(t, "the next turn", verdicts(b.receipt(auto("", "prove it", "ok", "and now?"))), "large [conversation,tier,tier]")
}
