package e2e

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

const cacheOn = "response_cache: {enabled: true}"

func cacheOf(r harness.Response) string { return r.Header.Get("X-Launchpad-Cache") }

func TestTheResponseCacheIsOffUntilItIsTurnedOn(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	ask := func() string { return cacheOf(b.post(chatPath, turn("hi", 100, false))) }
	equal(t, "by default", ask()+ask(), "")
	b.Admin(http.MethodPut, "/response-cache", `{"enabled":true}`)
	equal(t, "once on", ask()+" "+ask(), "miss hit")
	b.Admin(http.MethodDelete, "/response-cache/answers", nil)
	equal(t, "once emptied", ask(), "miss")
	equal(t, "minutes", b.Admin(http.MethodGet, "/response-cache", nil).Get("ttl_minutes").Int(), 60)
}

func TestAHitReplaysTheWholeAnswerForNothing(t *testing.T) {
	b := newBox(t, richReply, cacheOn)
	want(t, b.post(messagesPath, turn("hi", 100, false)), http.StatusOK)
	streamed := b.post(messagesPath, turn("hi", 100, true))
	want(t, streamed, http.StatusOK, "Let me look.", "Reading it.", "a.go", `"input_tokens":0,"cache_creation_input_tokens":0,"cache_read_input_tokens":10000,"output_tokens":60`, "message_stop")
	whole := b.post(messagesPath, `{"messages":[{"role":"user","content":"hi"}], "metadata":{"user_id":"x"}, "max_tokens":100, "model":"coder"}`)
	equal(t, "the tool call", whole.Get("content.2.input.path").String(), "a.go")
	equal(t, "runs", len(b.engine.Requests()), 1)
	equal(t, "usage", b.Usage("ci"), harness.Usage{Requests: 3, Fresh: 400, CacheRead: 29_600, Output: 180, Cost: "0.00024"})
	equal(t, "list price", b.Totals("ci").Get("list_price").String(), "0.001536")

	b.Admin(http.MethodPut, "/clients/ci/limits", `{"limits":[{"dimension":"tokens","window":"month","amount":"45000"}]}`)
	want(t, b.post(messagesPath, turn("hi", 100, true)), http.StatusOK)
	want(t, b.post(messagesPath, turn("hi", 100, true)), http.StatusTooManyRequests)
	want(t, b.Do(http.MethodPut, "/api/v1/response-cache", harness.AdminToken, `{"enabled":false}`), http.StatusConflict, "config file")
}

func TestOnlyTheSameClientsSameRequestHits(t *testing.T) {
	b := newBox(t, enginetest.Options{}, cacheOn)
	hi := turn("hi", 100, false)
	with := func(field string) string { return strings.Replace(hi, "{", "{"+field+",", 1) }
	for name, r := range map[string]harness.Response{
		"the first":        b.post(messagesPath, hi),
		"another client":   b.Do(http.MethodPost, messagesPath, b.Client("other"), hi),
		"another dialect":  b.post(chatPath, hi),
		"another effort":   b.post(messagesPath, with(`"output_config":{"effort":"high"}`)),
		"an unknown field": b.post(chatPath, with(`"num_ctx":8192`)),
		"another beta":     b.post(messagesPath, hi, "Anthropic-Beta", "new"),
	} {
		equal(t, name, cacheOf(r), "miss")
	}
	b.post(messagesPath, hi, "X-Launchpad-Cache", "bypass")
	b.post(messagesPath, hi, "Cache-Control", "no-cache")
	equal(t, "runs", len(b.engine.Requests()), 8)
}

func TestBadAnswersAreNotKept(t *testing.T) {
	b := newBox(t, enginetest.Options{}, cacheOn)
	empty := enginetest.Reply{Events: []string{`{"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`, "[DONE]"}}
	b.engine.Queue(
		enginetest.Reply{Finish: "length"},
		empty, empty, // An empty answer is asked for once more.
		enginetest.Reply{Cut: true},
		enginetest.Reply{Status: http.StatusBadRequest, Body: "no"},
	)
	for range 5 {
		equal(t, "after a bad answer", cacheOf(b.post(messagesPath, turn("hi", 100, true))), "miss")
	}
	equal(t, "after a good one", cacheOf(b.post(messagesPath, turn("hi", 100, true))), "hit")
}

func TestIdenticalRequestsShareARunThatOutlivesItsFirstCaller(t *testing.T) {
	b := newBox(t, enginetest.Options{}, cacheOn)
	release := make(chan struct{})
	b.engine.Queue(enginetest.Reply{Stall: release, Usage: usage(1000, 0, 10)})
	_, firstHangsUp := b.begin(t, messagesPath, turn("hi", 100, true), "Hello")
	second, _ := b.begin(t, messagesPath, turn("hi", 100, true), "Hello")
	equal(t, "the second", second.Header.Get("X-Launchpad-Cache"), "joined")
	firstHangsUp()
	b.begin(t, messagesPath, turn("hi", 100, true), "Hello")
	close(release)
	want(t, harness.Read(second), http.StatusOK, `"cache_read_input_tokens":1000,"output_tokens":10`, "message_stop")
	b.awaitRequests(t, 3)
	equal(t, "runs", len(b.engine.Requests()), 1)
	equal(t, "usage", b.Usage("ci"), harness.Usage{Requests: 3, Fresh: 1000, CacheRead: 2000, Output: 30, Cost: "0.000156"})
}

func TestASharedRunStopsWhenEveryoneHasLeft(t *testing.T) {
	b := newBox(t, enginetest.Options{Default: enginetest.Reply{Stall: make(chan struct{})}}, cacheOn)
	var hangUps []context.CancelFunc
	for range 2 {
		_, hangUp := b.begin(t, messagesPath, turn("hi", 100, true), "Hello")
		hangUps = append(hangUps, hangUp)
	}
	for _, hangUp := range hangUps {
		hangUp()
	}
	harness.Eventually(t, "the engine is stopped", func() bool { return b.engine.Cancelled() == 1 })
	b.awaitRequests(t, 2)
}

func TestManyIdenticalRequestsRunOnce(t *testing.T) {
	b := newBox(t, richReply, cacheOn)
	equal(t, "answered", b.race(200, chatPath, turn("hi", 100, false))[http.StatusOK], 200)
	equal(t, "runs", len(b.engine.Requests()), 1)
	equal(t, "cost", b.Usage("ci").Cost, "0.00024")
}
