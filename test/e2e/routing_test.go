package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// twoModels is a box whose default, "coder", has a neighbour, "small".
func twoModels(t *testing.T, coderKeys ...string) (b *box, small *enginetest.Engine) {
	small = enginetest.New(t, enginetest.Options{})
	return newBox(t, enginetest.Options{}, strings.Join(coderKeys, "\n"), fmt.Sprintf("  - {name: small, engine: attached, url: %s}", small.URL), "default_model: coder"), small
}

func (b *box) servedBy(key, name string) string {
	return b.Do(http.MethodPost, messagesPath, key, strings.Replace(turn("hi", 10, false), "coder", name, 1)).Header.Get("X-Launchpad-Model")
}

func TestTheTierMapSendsNamesToModels(t *testing.T) {
	b, small := twoModels(t)
	other := b.Client("other")
	equal(t, "with no map", b.servedBy(b.key, "claude-haiku-5-5")+","+b.servedBy(b.key, "gpt-5.5"), "coder,")

	b.Admin(http.MethodPut, "/tier-map", `{"rules":[{"pattern":"*","model":"coder"},{"pattern":" Claude-Haiku-* ","model":"small","thinking":"off"}]}`)
	b.Admin(http.MethodPut, "/clients/other/tier-map", `{"rules":[{"pattern":"claude-*","model":"coder"}]}`)
	b.Signal(os.Interrupt)
	b.Wait()
	b.Launch()
	for name, model := range map[string]string{"gpt-5.5": "coder", "a/b": "coder", "small": "small", "claude-opus-5-6": "coder"} {
		equal(t, name, b.servedBy(b.key, name), model)
	}
	equal(t, "the most specific rule", b.servedBy(b.key, "claude-haiku-5-5"), "small")
	if sent := small.Requests(); !strings.Contains(string(sent[len(sent)-1].Body), `"enable_thinking":false`) {
		t.Errorf("thinking was not turned off: %s", sent[len(sent)-1].Body)
	}
	equal(t, "the client's own rule", b.servedBy(other, "claude-haiku-5-5"), "coder")
	want(t, b.Do(http.MethodPut, "/api/v1/tier-map", harness.AdminToken, `{"rules":[{"pattern":"x","model":"smal"}]}`), http.StatusUnprocessableEntity, "rules[0].model")

	b.Admin(http.MethodPatch, "/clients/ci", `{"models":["coder"]}`)
	want(t, b.post(messagesPath, strings.Replace(turn("hi", 10, false), "coder", "claude-haiku-5-5", 1)), http.StatusForbidden, "may not use")
}

func TestModelsListsWhatTheClientCanUseNow(t *testing.T) {
	b, _ := twoModels(t)
	listed := func() string { return b.Do(http.MethodGet, "/v1/models", b.key, nil).Get("data.#.id").Raw }
	equal(t, "at first", listed(), `["coder","small"]`)
	b.Admin(http.MethodPut, "/clients/ci/limits", `{"limits":[{"dimension":"cost","window":"day","amount":"0","target":"model:coder"}]}`)
	equal(t, "with one model's budget spent", listed(), `["small"]`)
	b.Admin(http.MethodPatch, "/clients/ci", `{"models":["coder"]}`)
	equal(t, "with the other not allowed", listed(), `[]`)
}

func TestResponsesAndEmbeddingsAreMeteredLikeTheRest(t *testing.T) {
	b := newBox(t, richReply)
	client := openai.NewClient(option.WithBaseURL(b.URL+"/v1"), option.WithAPIKey(b.key))
	params := responses.ResponseNewParams{Model: "coder", Input: responses.ResponseNewParamsInputUnion{OfString: openai.String("hi")}}
	whole, err := client.Responses.New(t.Context(), params)
	must(t, err)
	var last responses.ResponseStreamEventUnion
	stream := client.Responses.NewStreaming(t.Context(), params)
	for stream.Next() {
		last = stream.Current()
	}
	must(t, stream.Err())
	for _, r := range []*responses.Response{whole, &last.Response} {
		equal(t, "text", r.OutputText(), "Reading it.")
		equal(t, "usage", [3]int64{r.Usage.InputTokens, r.Usage.InputTokensDetails.CachedTokens, r.Usage.OutputTokens}, [3]int64{10_000, 9600, 60})
	}
	equal(t, "ledger", b.Usage("ci"), twoRichReplies)

	b.engine.Queue(enginetest.Reply{Usage: usage(1000, 0, 0)})
	embed := openai.EmbeddingNewParams{Model: "coder", Input: openai.EmbeddingNewParamsInputUnion{OfArrayOfStrings: []string{"hi"}}}
	vectors, err := client.Embeddings.New(t.Context(), embed)
	must(t, err)
	equal(t, "embedding", fmt.Sprint(vectors.Data[0].Embedding, vectors.Usage.PromptTokens), "[0.6 0.8] 1000")
	equal(t, "cost", b.Usage("ci").Cost, "0.00063")
	for _, input := range []string{`[]`, `""`, `7`, `[{"url":"x"}]`, `[["a"]]`} {
		want(t, b.post("/v1/embeddings", `{"model":"coder","input":`+input+`}`), http.StatusBadRequest, "input")
	}

	b.Limit("ci", "day", "0")
	want(t, b.post("/v1/embeddings", `{"model":"coder","input":[[1,2]]}`), http.StatusTooManyRequests, "insufficient_quota")
	r := b.post("/v1/responses", `{"model":"coder","input":"hi"}`)
	want(t, r, http.StatusTooManyRequests, "usage_limit_reached", "resets_at")
	equal(t, "Retry-After, on which Codex would wait for hours", r.Header.Get("Retry-After"), "")
	want(t, b.Do(http.MethodGet, "/v1/responses", b.key, nil, "Connection", "Upgrade", "Upgrade", "websocket"), http.StatusUpgradeRequired)
}
