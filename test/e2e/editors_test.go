package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

const (
	completionsPath = "/v1/completions"
	rerankPath      = "/v1/rerank"
)

func TestCompletions(t *testing.T) {
	reply := enginetest.Reply{Text: []string{"\n  ", "<think>", "x"}, Usage: &enginetest.Usage{Prompt: 100, Cached: 60, Completion: 3}}
	b := newBox(t, enginetest.Options{OwnedBy: "vllm", Default: reply})

	whole := b.post(completionsPath, `{"model":"coder","prompt":"def f(","suffix":")","ignore_eos":true,"temperature":null}`)
	want(t, whole, http.StatusOK, `"object":"text_completion"`, `"total_tokens":103`)
	equal(t, "text", whole.Get("choices.0.text").Str, "\n  <think>x")
	equal(t, "notice", whole.Header.Get("X-Launchpad-Notice"), "ignore_eos dropped: completions do not take it")
	equal(t, "sent", b.sent().Get("[prompt,suffix,max_tokens,ignore_eos]").Raw, `["def f(",")",16]`)

	streamed := b.post(completionsPath, `{"model":"coder","prompt":"x","stream":true,"stream_options":{"include_usage":true}}`)
	want(t, streamed, http.StatusOK, `"text":"x"`, `"finish_reason":"stop"`, `"cached_tokens":60`, "data: [DONE]")
	usage := b.Usage("ci")
	equal(t, "ledger", [4]int64{usage.Requests, usage.Fresh, usage.CacheRead, usage.Output}, [4]int64{2, 80, 120, 6})

	t.Run("stop sequences past the engine's four are matched too", func(t *testing.T) {
		answer := b.post(completionsPath, `{"model":"coder","prompt":"x","stop":["1","2","3","4","k>x"]}`)
		equal(t, "answer", answer.Get("choices.0.text").Str+answer.Get("choices.0.finish_reason").Str, "\n  <thinstop")
		equal(t, "stops sent", b.sent().Get("stop.#").Int(), 4)
	})

	t.Run("one choice's stop does not end another that has not begun", func(t *testing.T) {
		b.engine.Queue(enginetest.Reply{Events: []string{
			`{"choices":[{"index":0,"text":"a5"}]}`,
			`{"choices":[{"index":1,"text":"b","finish_reason":"length"},{"index":0,"text":"c","finish_reason":"length"}]}`,
			"[DONE]",
		}})
		answer := b.post(completionsPath, `{"model":"coder","prompt":"x","n":2,"stop":["1","2","3","4","5"]}`)
		equal(t, "choices", answer.Get("[choices.#.text,choices.#.finish_reason]").Raw, `[["a","b"],["stop","length"]]`)
	})

	t.Run("an empty answer is an answer", func(t *testing.T) {
		before := len(b.engine.Requests())
		b.engine.Queue(enginetest.Reply{Text: []string{""}})
		want(t, b.post(completionsPath, `{"model":"coder","prompt":"x"}`), http.StatusOK, `"text":""`)
		equal(t, "calls", len(b.engine.Requests())-before, 1)
	})

	t.Run("a cancelled one frees the engine", func(t *testing.T) {
		b.engine.Queue(enginetest.Reply{Stall: make(chan struct{})})
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			if resp, err := b.Open(ctx, http.MethodPost, completionsPath, b.key, `{"model":"coder","prompt":"y"}`); err == nil {
				harness.Read(resp)
			}
		}()
		harness.Eventually(t, "the engine has it", func() bool { return b.engine.Active() == 1 })
		cancel()
		harness.Eventually(t, "the engine is free", func() bool { return b.engine.Cancelled() == 1 })
	})

	b.Limit("ci", "day", "0")
	want(t, b.post(completionsPath, `{"model":"coder","prompt":"x"}`), http.StatusTooManyRequests)
	want(t, b.Do(http.MethodPost, completionsPath, "", `{"model":"coder","prompt":"x"}`), http.StatusUnauthorized)
}

func TestRerank(t *testing.T) {
	b := newBox(t, enginetest.Options{Default: enginetest.Reply{Usage: &enginetest.Usage{Prompt: 40}}})
	answer := b.post(rerankPath, `{"model":"coder","query":"q","documents":["aa",{"text":"bbbb"},"c"],"top_n":2,"return_documents":true}`)
	want(t, answer, http.StatusOK)
	equal(t, "results", answer.Get("[results.#.index,results.#.document.text,data.#.relevance_score,usage.total_tokens]").Raw, `[[1,0],["bbbb","aa"],[4,2],40]`)
	equal(t, "sent", b.sent().Get("documents").Raw, `["aa","bbbb","c"]`)
	equal(t, "tokens", b.Usage("ci").Fresh, 40)

	for documents, message := range map[string]string{
		`[]`: "1 to 1024 documents", `[{"content":[{"type":"image_url"}]}]`: "documents.0: must be a text", `"one"`: "must be an array",
	} {
		want(t, b.post(rerankPath, `{"model":"coder","query":"q","documents":`+documents+`}`), http.StatusBadRequest, message)
	}
	longQuery := fmt.Sprintf(`{"model":"coder","query":%q,"documents":[%s"a"]}`, strings.Repeat("q", 10_000), strings.Repeat(`"a",`, 999))
	want(t, b.post(rerankPath, longQuery), http.StatusBadRequest, "query: is read once for each document")
	b.engine.Queue(enginetest.Reply{Status: http.StatusNotImplemented})
	want(t, b.post(rerankPath, `{"model":"coder","query":"q","documents":["a"]}`), http.StatusBadRequest, "does not rerank")
	b.engine.Queue(enginetest.Reply{Body: `{"results":[{"index":0,"relevance_score":null}]}`})
	want(t, b.post(rerankPath, `{"model":"coder","query":"q","documents":["a"]}`), http.StatusBadGateway, "no scores")

	// The model reads the query again for each document, so the limit must have room for all of those.
	b.Admin(http.MethodPut, "/clients/ci/limits", `{"limits":[{"dimension":"tokens","window":"day","amount":"20000"}]}`)
	many := fmt.Sprintf(`{"model":"coder","query":%q,"documents":[%s"a"]}`, strings.Repeat("q", 1000), strings.Repeat(`"a",`, 99))
	want(t, b.post(rerankPath, many), http.StatusTooManyRequests)
}

func TestAnAdapterIsAModelOfItsOwn(t *testing.T) {
	usage := &enginetest.Usage{Prompt: 1000, Completion: 1}
	b := newBox(t, enginetest.Options{Adapters: []string{"sql", "<b>"}, Default: enginetest.Reply{Usage: usage}}, "    max_concurrency: 1")
	equal(t, "models", b.Do(http.MethodGet, "/v1/models", b.key, nil).Get("data.#.id").Raw, `["coder","sql"]`)

	costOf := func(model string) string {
		answer := b.askFor(model)
		want(t, answer, http.StatusOK)
		return b.Admin(http.MethodGet, "/requests/"+answer.Header.Get("X-Request-Id"), nil).Get("[labels.model,estimated_cost]").Raw
	}
	b.Admin(http.MethodPut, "/prices", `{"model":"coder","input_per_million":"1","output_per_million":"0"}`)
	equal(t, "with its base model's price", costOf("sql"), `["sql","0.001"]`)
	equal(t, "the engine's name for it", b.sent().Get("model").Str, "sql")
	b.Admin(http.MethodPut, "/prices", `{"model":"sql","input_per_million":"5","output_per_million":"0"}`)
	equal(t, "with its own", costOf("sql"), `["sql","0.005"]`)
	equal(t, "the base model", costOf("coder"), `["coder","0.001"]`)

	release := make(chan struct{})
	b.engine.Queue(enginetest.Reply{Wait: release})
	answers := make(chan harness.Response)
	go func() { answers <- b.askFor("coder") }()
	harness.Eventually(t, "the base model's slot is taken", func() bool { return b.engine.Active() == 1 })
	go func() { answers <- b.askFor("sql") }()
	harness.Eventually(t, "the adapter waits for it", func() bool { return b.Admin(http.MethodGet, "/status", nil).Get("models.0.waiting").Int() == 1 })
	close(release)
	want(t, <-answers, http.StatusOK)
	want(t, <-answers, http.StatusOK)

	for allowed, denied := range map[string]string{"coder": "sql", "sql": "coder"} {
		b.Admin(http.MethodPatch, "/clients/ci", map[string][]string{"models": {allowed}})
		want(t, b.askFor(allowed), http.StatusOK)
		want(t, b.askFor(denied), http.StatusForbidden)
	}
}
