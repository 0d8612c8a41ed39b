package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"launchpad/engine/enginetest"
	"launchpad/internal/provider"
	"launchpad/internal/provider/providertest"
	"launchpad/test/harness"
)

// reach adds a stand-in under its kind's name, and allows it to the box's client.
func (b *box) reach(t *testing.T, kind provider.Kind) *providertest.Server {
	mock := providertest.New(t, kind)
	b.Admin(http.MethodPost, "/providers", mock.Settings(string(kind)))
	b.Admin(http.MethodPut, "/providers/"+string(kind)+"/clients/ci", nil)
	return mock
}

func (b *box) askFor(model string) harness.Response {
	return b.post(messagesPath, strings.Replace(turn("hi", 100, false), "coder", model, 1))
}

func TestAProviderIsManagedFromTheCommandLine(t *testing.T) {
	const model = "work/claude-opus-5-5"
	b, mock := newBox(t, enginetest.Options{}), providertest.New(t, provider.Anthropic)
	withKey := func(args ...string) {
		cmd := b.Command(append([]string{"provider"}, args...)...)
		cmd.Stdin = strings.NewReader(providertest.Key + "\r\n")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	restart := func() {
		b.Signal(os.Interrupt)
		b.Wait()
		b.Launch()
	}
	withKey("add", "Work", "--kind", "anthropic", "--base-url", mock.URL)
	want(t, b.askFor(model), http.StatusForbidden, "work")
	want(t, b.Do(http.MethodPatch, "/api/v1/clients/ci", harness.AdminToken, `{"providers":["home"]}`), http.StatusUnprocessableEntity, "home")
	b.Admin(http.MethodPatch, "/clients/ci", `{"providers":["WORK"]}`)
	want(t, b.askFor(model), http.StatusOK, "Hello.")

	b.Run("provider", "stop")
	restart()
	want(t, b.askFor(model), http.StatusForbidden, "stopped")
	b.Run("provider", "resume")

	must(t, os.Remove(filepath.Join(b.StateDir, provider.KeyFile)))
	restart()
	want(t, b.askFor(model), http.StatusBadGateway, "cannot read its key")
	listed := b.Run("provider", "list")
	equal(t, "the list explains the lost key", strings.Contains(listed, "launchpad provider key work"), true)
	withKey("key", "work")
	want(t, b.askFor(model), http.StatusOK, "Hello.")

	b.Run("provider", "remove", "work")
	withKey("add", "work", "--kind", "anthropic", "--base-url", mock.URL)
	want(t, b.askFor(model), http.StatusForbidden, "work")
	b.Run("provider", "allow", "work", "ci")
	b.Run("provider", "deny", "work", "ci")
	want(t, b.askFor(model), http.StatusForbidden, "work")
	equal(t, "requests that left the box", len(mock.Requests()), 2)

	audit := b.Admin(http.MethodGet, "/activity", nil)
	want(t, audit, http.StatusOK, "provider.add", "provider.update", "provider.remove", "egress.stop", "egress.resume")
	shown := audit.Body + listed + b.Run("provider", "list", "--json") + b.Output()
	equal(t, "the key was shown", strings.Contains(shown, providertest.Key), false)
}

func TestEveryDialectReachesEveryProviderAndIsMetered(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	var n int64
	for _, kind := range []provider.Kind{provider.Anthropic, provider.OpenAI, provider.Gemini, provider.Compatible} {
		mock := b.reach(t, kind)
		mock.Always(providertest.Reply{Fresh: 300, Read: 700, Output: 100, Reasoning: 60})
		for path, members := range map[string]string{
			messagesPath:           `"max_tokens":2000,"messages":[{"role":"user","content":"hi"}]`,
			"/v1/chat/completions": `"messages":[{"role":"user","content":"hi"}]`,
			"/v1/responses":        `"input":"hi"`,
		} {
			for _, stream := range []bool{false, true} {
				want(t, b.post(path, fmt.Sprintf(`{"model":"%s/some-model","stream":%t,%s}`, kind, stream, members)), http.StatusOK, "lo.")
				equal(t, "the client's key was passed on", strings.Contains(fmt.Sprint(mock.Last()), b.key), false)
				n++
			}
		}
	}
	got := b.Usage("ci")
	got.Cost = ""
	equal(t, "usage", got, harness.Usage{Requests: n, Fresh: 300 * n, CacheRead: 700 * n, Output: 100 * n})
	want(t, b.post("/v1/embeddings", `{"model":"openai/text-embedding-3-small","input":"hi"}`), http.StatusOK, "0.25")
	want(t, b.post("/v1/embeddings", `{"model":"anthropic/claude-opus-5-5","input":"hi"}`), http.StatusBadRequest, "embeddings")
}

func TestAnthropicsCacheWritesArePricedByTheirLifetime(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	mock := b.reach(t, provider.Anthropic)
	mock.Next(providertest.Reply{Written5m: 1000, Written1h: 4000, Output: 10})
	want(t, b.post(messagesPath, strings.Replace(turn("hi", 10, true), "coder", "anthropic/claude-haiku-4-5", 1), "Anthropic-Beta", "new-thing"), http.StatusOK)
	equal(t, "the beta", mock.Last().Header.Get("Anthropic-Beta"), "new-thing")
	equal(t, "the cost, at $1.25, $2 and $5 a million", b.Usage("ci").Cost, "0.0093")

	const search = `{"model":"anthropic/claude-haiku-4-5","max_tokens":9,"tools":[{"type":"web_search_20250305","name":"web_search"}],` +
		`"messages":[{"role":"user","content":"hi"}]}`
	want(t, b.post(messagesPath, search), http.StatusOK)
	b.Limit("ci", "day", "5")
	refused := b.post(messagesPath, search)
	equal(t, "a server tool under a cost limit is refused by name", refused.Status >= 400 && strings.Contains(refused.Body, "web_search"), true)
}

func TestAToolLoopMovesBetweenAHostedModelAndProviders(t *testing.T) {
	b := newBox(t, enginetest.Options{})
	b.engine.Script(func(enginetest.Request) enginetest.Reply {
		return enginetest.Reply{
			Reasoning: []string{"local thought"}, Text: []string{"\n\n"}, ToolCalls: []enginetest.ToolCall{{ID: "functions.ls:0", Name: "ls", Arguments: "{}"}},
		}
	})
	mocks := map[provider.Kind]*providertest.Server{}
	for _, kind := range []provider.Kind{provider.Anthropic, provider.OpenAI, provider.Gemini} {
		mocks[kind] = b.reach(t, kind)
		mocks[kind].Always(providertest.Reply{Thinking: "far thought", Calls: []providertest.Call{{Name: "ls", Arguments: `{"path":"a"}`}}})
	}
	client := anthropic.NewClient(option.WithBaseURL(b.URL), option.WithAPIKey(b.key), option.WithMaxRetries(0))
	params := anthropic.MessageNewParams{
		MaxTokens: 2000, Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("go"))},
		Tools: []anthropic.ToolUnionParam{{OfTool: &anthropic.ToolParam{Name: "ls", InputSchema: anthropic.ToolInputSchemaParam{Properties: map[string]any{}}}}},
	}
	models := []anthropic.Model{"coder", "anthropic/claude-opus-5-5", "coder", "gemini/gemini-3-pro", "openai/gpt-5.5"}
	for _, params.Model = range append(models, models...) {
		var answer anthropic.Message
		stream := client.Messages.NewStreaming(t.Context(), params)
		for stream.Next() {
			must(t, answer.Accumulate(stream.Current()))
		}
		must(t, stream.Err())
		equal(t, "the stop reason", answer.StopReason, anthropic.StopReasonToolUse)
		call := answer.Content[len(answer.Content)-1]
		params.Messages = append(params.Messages, answer.ToParam(), anthropic.NewUserMessage(anthropic.NewToolResultBlock(call.ID, "a.txt", false)))
	}
	equal(t, "the engine's own id", b.sent().Get(`messages.#(role=="tool").tool_call_id`).Str, "functions.ls:0")
	for kind, proof := range map[provider.Kind]string{provider.Anthropic: "far thought", provider.OpenAI: "reasoning", provider.Gemini: "ls"} {
		for other, mock := range mocks {
			equal(t, fmt.Sprint(kind, "'s signature reached ", other), strings.Contains(mock.Last().Body, providertest.Sign(proof)), other == kind)
		}
	}
}
