package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

func TestAnAttemptThatFailsBeforeAnyOutputIsMadeOnceMore(t *testing.T) {
	b := newBox(t, enginetest.Options{Default: enginetest.Reply{Usage: usage(10, 0, 1)}})
	b.engine.Queue(broken)
	want(t, b.post(messagesPath, turn("hi", 5000, true)), http.StatusOK, "Hello", "message_stop")

	b.engine.Queue(enginetest.Reply{Text: []string{"lost"}, Cut: true})
	equal(t, "a client that does not stream", b.post(messagesPath, turn("hi", 5000, false)).Get("content.0.text").String(), "Hello")

	b.engine.Queue(broken, broken)
	r := b.post(messagesPath, turn("hi", 5000, true))
	want(t, r, http.StatusBadGateway)
	equal(t, "x-should-retry", r.Header.Get("X-Should-Retry"), "true")
	equal(t, "usage", b.Usage("ci"), harness.Usage{Requests: 3, Fresh: 20, Output: 2, Cost: "0.0000042"})
}

func TestACutStreamNeverEndsAsASuccess(t *testing.T) {
	b := newBox(t, enginetest.Options{Default: enginetest.Reply{Text: []string{"half"}, Cut: true}})
	for _, path := range []string{messagesPath, chatPath} {
		r := b.post(path, turn("hi", 100, true))
		want(t, r, http.StatusOK, "half", `"error"`)
		if strings.Contains(r.Body, "message_stop") || strings.Contains(r.Body, `"finish_reason":"`) {
			t.Errorf("it looks finished: %s", r.Body)
		}
	}
	equal(t, "attempts", len(b.engine.Requests()), 2)
	equal(t, "usage", b.Usage("ci"), harness.Usage{Requests: 2, Fresh: 14, Output: 2, Cost: "0.0000033"})
}

// strictWindow answers as vLLM does, which refuses a prompt and a cap that together pass the window.
func strictWindow(r enginetest.Request) enginetest.Reply {
	if prompt := enginetest.Tokens(r.Body); prompt+max(1, gjson.GetBytes(r.Body, "max_tokens").Int()) > 32768 {
		return enginetest.Reply{Status: http.StatusBadRequest, Body: `{"error":{"message":"This model's maximum context length is 32768 tokens."}}`}
	}
	return enginetest.Reply{}
}

func TestOutputIsClampedToTheWindowAndAnOverflowIsARealError(t *testing.T) {
	for name, tokenize := range map[string]bool{"with a tokenizer": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t, enginetest.Options{ContextTokens: 32768, Tokenize: tokenize})
			b.engine.Script(strictWindow)
			want(t, b.post(messagesPath, turn("hi", 128_000, true)), http.StatusOK)
			if sent := b.sent().Get("max_tokens").Int(); sent < 32_000 || len(b.engine.Requests()) != 1 {
				t.Errorf("the cap sent was %d, in %d requests", sent, len(b.engine.Requests()))
			}
			want(t, b.post(messagesPath, turn(strings.Repeat("abc ", 30_000), 8000, true)), http.StatusOK, "message_stop")
			before := b.Usage("ci")
			for _, tokens := range []int{33_000, 40_000} {
				want(t, b.post(messagesPath, turn(strings.Repeat("abc ", tokens), 8000, true)), http.StatusBadRequest, "prompt is too long")
				want(t, b.post(chatPath, turn(strings.Repeat("abc ", tokens), 8000, true)), http.StatusBadRequest, "context_length_exceeded")
			}
			equal(t, "usage", b.Usage("ci"), before)
		})
	}
}

func TestCountTokensIncludesToolsAndCostsNothing(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	count := func(tools string) int64 {
		return b.post(messagesPath+"/count_tokens?beta=true", `{"model":"claude-x","messages":[{"role":"user","content":"hi"}],"tools":[`+tools+`]}`).Get("input_tokens").Int()
	}
	b.Limit("ci", "day", "0")
	bare := count("")
	with := count(`{"name":"a","description":"` + strings.Repeat("abc ", 1000) + `","input_schema":{"type":"object"}}`)
	if bare == 0 || with < bare+1000 {
		t.Errorf("%d tokens without the tool, %d with it", bare, with)
	}
	equal(t, "requests to the engine", len(b.engine.Requests()), 0)
}

func TestAPromptThatFitsIsServedThoughOnlyTheEngineKnowsItsWindow(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	b.engine.Script(strictWindow)
	b.Limit("ci", "day", "5")
	want(t, b.post(messagesPath, turn(strings.Repeat("abc ", 30_000), 128_000, true)), http.StatusOK, "message_stop")
	want(t, b.post(messagesPath, turn(strings.Repeat("abc ", 40_000), 8000, true)), http.StatusBadRequest, "prompt is too long: 4", " tokens > 32768 maximum")

	b.engine.Queue(enginetest.Reply{Status: http.StatusBadRequest, Body: "This model's maximum context length is 32768 tokens. However, your request has 30000 input tokens."})
	want(t, b.post(messagesPath, turn("hi", 8000, true)), http.StatusOK)
	equal(t, "the cap once the engine has named both lengths", b.sent().Get("max_tokens").Int(), 2768)
}

func TestAShortFirstTurnDoesNotCutTheAnswerToALongSecond(t *testing.T) {
	b := newBox(t, enginetest.Options{ContextTokens: 32768})
	for _, text := range []string{"hi", strings.Repeat("abc ", 8000)} {
		want(t, b.post(messagesPath, turn(text, 8000, true), "X-Session-Id", "one"), http.StatusOK)
		equal(t, "the cap sent", b.sent().Get("max_tokens").Int(), 8000)
	}
}
