package e2e

import (
	"net/http"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

var broken = enginetest.Reply{Status: http.StatusInternalServerError, Body: "oops"}

func TestAnAliasFallsBackOnlyForTheReasonsThatItNames(t *testing.T) {
	b, small := twoModels(t)
	b.Admin(http.MethodPut, "/aliases", `{"name":"coder","models":["coder","small"],"when":["down"]}`)
	equal(t, "while all is well", b.servedBy(b.key, "claude-opus-5-6"), "coder")
	b.engine.Queue(broken, broken)
	equal(t, "after a failure", b.servedBy(b.key, "claude-opus-5-6"), "small")
	b.engine.Queue(enginetest.Reply{Status: http.StatusBadRequest, Body: "no"})
	want(t, b.post(messagesPath, turn("hi", 10, true)), http.StatusBadRequest)
	b.engine.Queue(enginetest.Reply{Cut: true})
	want(t, b.post(messagesPath, turn("hi", 10, true)), http.StatusOK, "event: error")

	b.Admin(http.MethodPut, "/clients/ci/limits", `{"limits":[{"dimension":"cost","window":"day","amount":"0","target":"model:coder"}]}`)
	want(t, b.post(messagesPath, turn("hi", 10, true)), http.StatusTooManyRequests)
	equal(t, "requests to the fallback", len(small.Requests()), 1)
	b.Admin(http.MethodPut, "/aliases", `{"name":"coder","models":["coder","small"]}`)
	equal(t, "with a limit spent", b.servedBy(b.key, "coder"), "small")
	b.Admin(http.MethodPatch, "/clients/ci", `{"models":["coder"]}`)
	want(t, b.post(messagesPath, turn("hi", 10, true)), http.StatusTooManyRequests)
}

func TestARequestLeavesAQueueThatIsTooLong(t *testing.T) {
	b, _ := twoModels(t, "    max_concurrency: 1")
	b.Admin(http.MethodPut, "/aliases", `{"name":"either","models":["coder","small"],"wait_seconds":1}`)
	b.engine.Queue(enginetest.Reply{Stall: make(chan struct{})})
	b.begin(t, messagesPath, turn("hog", 10, true), "Hello")
	equal(t, "served by", b.servedBy(b.key, "either"), "small")
	equal(t, "listed", b.Do(http.MethodGet, "/v1/models", b.key, nil).Get("data.#.id").Raw, `["coder","small","either"]`)
}

func TestARequestThatCannotBePaidForDoesNotQueue(t *testing.T) {
	b := newBox(t, enginetest.Options{}, "    max_concurrency: 1")
	other := b.Client("other")
	b.Limit("other", "day", "0.002")
	b.engine.Queue(enginetest.Reply{Stall: make(chan struct{})})
	b.begin(t, messagesPath, turn("hog", 10, true), "Hello")
	want(t, b.Do(http.MethodPost, messagesPath, other, turn("hi", 32_000, true)), http.StatusTooManyRequests, "lower max_tokens")
}

func TestAClientDeletedWhileItWaitsIsNotServed(t *testing.T) {
	b := newBox(t, enginetest.Options{}, "    max_concurrency: 1")
	other, answer := b.Client("other"), make(chan harness.Response)
	b.engine.Queue(enginetest.Reply{Stall: make(chan struct{})})
	_, hangUp := b.begin(t, messagesPath, turn("hog", 10, true), "Hello")
	go func() { answer <- b.Do(http.MethodPost, messagesPath, other, turn("hi", 10, true)) }()
	harness.Eventually(t, "it queues", func() bool { return b.Admin(http.MethodGet, "/status", nil).Get("models.0.waiting").Int() == 1 })
	b.Admin(http.MethodDelete, "/clients/other", nil)
	hangUp()
	want(t, <-answer, http.StatusUnauthorized)
}

func TestThePromptIsSizedByWhatTheEngineWillRead(t *testing.T) {
	b := newBox(t, enginetest.Options{ContextTokens: 32768})
	for name, content := range map[string]string{
		"escaped text":           `"` + strings.Repeat(`\u4e2d`, 28_000) + `"`,
		"a PDF that is left out": `[{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"` + strings.Repeat("AAAA", 60_000) + `"}}]`,
	} {
		equal(t, name, b.post(messagesPath, `{"model":"coder","max_tokens":100,"messages":[{"role":"user","content":`+content+`}]}`).Status, http.StatusOK)
	}
}

func TestAnErrorAfterContentIsAFailureAndNotARefusal(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	delta := `{"choices":[{"index":0,"delta":{"content":"word"}}]}`
	b.engine.Queue(enginetest.Reply{Events: []string{delta, `{"error":{"code":400,"message":"bad grammar"}}`}})
	want(t, b.post(messagesPath, turn("hi", 100, true)), http.StatusOK, "event: error")
	equal(t, "a failure after content counts as a request", b.Usage("ci").Requests, 1)
}

func TestAnExhaustedClientKeepsAFreeModelButNotItsPaidFallback(t *testing.T) {
	b, paid := twoModels(t)
	b.Admin(http.MethodPut, "/prices", `{"model":"coder","input_per_million":"0","output_per_million":"0"}`)
	b.Admin(http.MethodPut, "/aliases", `{"name":"free","models":["coder","small"]}`)
	b.Admin(http.MethodPut, "/aliases", `{"name":"best","models":["small","coder"]}`)
	b.engine.Queue(broken, broken)
	equal(t, "with money left", b.servedBy(b.key, "free"), "small")
	spent := b.Usage("ci").Cost
	if spent == "0" {
		t.Fatal("the fallback was priced as the free model")
	}

	b.Limit("ci", "month", spent)
	equal(t, "the free alias", b.servedBy(b.key, "free"), "coder")
	equal(t, "the paid alias", b.servedBy(b.key, "best"), "coder")
	b.engine.Queue(broken, broken)
	want(t, b.post(messagesPath, strings.Replace(turn("hi", 10, false), "coder", "free", 1)), http.StatusBadGateway)
	equal(t, "requests to the paid model", len(paid.Requests()), 1)
	equal(t, "spent", b.Usage("ci").Cost, spent)
}

func TestAQueuedRequestIsNotRefusedForTheOneThatItFollows(t *testing.T) {
	b := newBox(t, enginetest.Options{}, "    max_concurrency: 1")
	b.Admin(http.MethodPut, "/clients/ci/limits", `{"limits":[{"dimension":"concurrency","amount":"1"}]}`)
	other, statuses := b.Client("other"), make(chan map[int]int)
	release := make(chan struct{})
	b.engine.Queue(enginetest.Reply{Wait: release})
	go b.Do(http.MethodPost, messagesPath, other, turn("hog", 10, true))
	harness.Eventually(t, "the slot is taken", func() bool { return b.engine.Active() == 1 })
	go func() { statuses <- b.race(20, messagesPath, turn("hi", 10, true)) }()
	harness.Eventually(t, "all queue", func() bool { return b.Admin(http.MethodGet, "/status", nil).Get("models.0.waiting").Int() == 20 })
	close(release)
	equal(t, "answered", (<-statuses)[http.StatusOK], 20)
}
