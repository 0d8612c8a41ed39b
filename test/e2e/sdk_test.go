package e2e

import (
	"errors"
	"net/http"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	openaioption "github.com/openai/openai-go/v3/option"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// richReply has thinking, text and a tool call, and the usage of the pricing manual's first example.
var richReply = enginetest.Options{Tokenize: true, Default: enginetest.Reply{
	Reasoning: []string{"Let me ", "look."}, Text: []string{"Reading ", "it."},
	ToolCalls: []enginetest.ToolCall{{ID: "call_1", Name: "Read", Arguments: `{"path":"a.go"}`}},
	Usage:     &enginetest.Usage{Prompt: 10_000, Cached: 9_600, Completion: 60},
}}

var twoRichReplies = harness.Usage{Requests: 2, Fresh: 800, CacheRead: 19_200, Output: 120, Cost: "0.00048"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnthropicSDK(t *testing.T) {
	b := newBox(t, richReply)
	client := anthropic.NewClient(anthropicoption.WithBaseURL(b.URL), anthropicoption.WithAPIKey(b.key))
	params := anthropic.MessageNewParams{
		Model: "claude-opus-5-6", MaxTokens: 2000,
		Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("Read a.go"))},
		Tools:    []anthropic.ToolUnionParam{{OfTool: &anthropic.ToolParam{Name: "Read"}}},
	}
	whole, err := client.Messages.New(t.Context(), params)
	must(t, err)
	var folded anthropic.Message
	stream := client.Messages.NewStreaming(t.Context(), params)
	for stream.Next() {
		must(t, folded.Accumulate(stream.Current()))
	}
	must(t, stream.Err())

	for _, m := range []*anthropic.Message{whole, &folded} {
		if len(m.Content) != 3 {
			t.Fatalf("content: %+v", m.Content)
		}
		equal(t, "content", [4]string{m.Content[0].Thinking, m.Content[1].Text, m.Content[2].Name, string(m.Content[2].Input)},
			[4]string{"Let me look.", "Reading it.", "Read", `{"path":"a.go"}`})
		equal(t, "stop reason", m.StopReason, anthropic.StopReasonToolUse)
		equal(t, "usage", [3]int64{m.Usage.InputTokens, m.Usage.CacheReadInputTokens, m.Usage.OutputTokens}, [3]int64{400, 9600, 60})
	}

	count, err := client.Messages.CountTokens(t.Context(), anthropic.MessageCountTokensParams{Model: params.Model, Messages: params.Messages})
	if err != nil || count.InputTokens == 0 {
		t.Errorf("count: %+v, %v", count, err)
	}
	models, err := client.Models.List(t.Context(), anthropic.ModelListParams{})
	must(t, err)
	equal(t, "model", models.Data[0].ID, "coder")
	equal(t, "ledger", b.Usage("ci"), twoRichReplies)
	equal(t, "list price", b.Totals("ci").Get("list_price").Raw, `"0.003072"`)

	b.Limit("ci", "day", "0.00048")
	_, err = client.Messages.New(t.Context(), params)
	if refusal, ok := errors.AsType[*anthropic.Error](err); !ok || refusal.StatusCode != http.StatusTooManyRequests {
		t.Errorf("with the limit spent: %v", err)
	}
	harness.Eventually(t, "the refusal is counted", func() bool { return b.Totals("ci").Get("refused_requests").Int() > 0 })
	equal(t, "attempts by the SDK", b.Totals("ci").Get("refused_requests").Int(), 1)
}

func TestOpenAISDK(t *testing.T) {
	b := newBox(t, richReply)
	client := openai.NewClient(openaioption.WithBaseURL(b.URL+"/v1"), openaioption.WithAPIKey(b.key))
	params := openai.ChatCompletionNewParams{Model: "coder", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Read a.go")}}
	whole, err := client.Chat.Completions.New(t.Context(), params)
	must(t, err)
	params.StreamOptions.IncludeUsage = openai.Bool(true)
	var folded openai.ChatCompletionAccumulator
	stream := client.Chat.Completions.NewStreaming(t.Context(), params)
	for stream.Next() {
		folded.AddChunk(stream.Current())
	}
	must(t, stream.Err())

	for _, c := range []*openai.ChatCompletion{whole, &folded.ChatCompletion} {
		choice := c.Choices[0]
		equal(t, "content", [3]string{choice.Message.Content, choice.Message.ToolCalls[0].Function.Arguments, choice.FinishReason},
			[3]string{"Reading it.", `{"path":"a.go"}`, "tool_calls"})
		equal(t, "usage", [3]int64{c.Usage.PromptTokens, c.Usage.PromptTokensDetails.CachedTokens, c.Usage.CompletionTokens}, [3]int64{10_000, 9600, 60})
	}
	models, err := client.Models.List(t.Context())
	must(t, err)
	equal(t, "model", models.Data[0].ID, "coder")
	equal(t, "ledger", b.Usage("ci"), twoRichReplies)

	params.Model = "missing"
	_, err = client.Chat.Completions.New(t.Context(), params)
	if refusal, ok := errors.AsType[*openai.Error](err); !ok || refusal.Code != "model_not_found" {
		t.Errorf("an unknown model: %v", err)
	}
}
