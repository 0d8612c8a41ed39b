package providertest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"

	"launchpad/internal/provider"
)

var (
	reasons = regexp.MustCompile(`^(o\d|gpt-[5-9])`)
	// These models reason and call tools together only through Responses.
	needsResponses = regexp.MustCompile(`^gpt-(5\.[4-9]|[6-9])`)
)

func (x *exchange) checkChatRequest() {
	effort, model := x.body.Get("reasoning_effort").Str, x.body.Get("model").Str
	switch x.kind {
	case provider.OpenAI:
		only[openai.ChatCompletionNewParams](x.body, slices.Concat(x.extra, []string{"stream"})...)
		need(!x.body.Get("max_tokens").Exists(), "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
		need(effort == "" || reasons.MatchString(model), "Unrecognized request argument supplied: reasoning_effort")
		need(!needsResponses.MatchString(model) || effort == "none" || !x.body.Get("tools").Exists(), "Function tools with reasoning_effort are not supported")
		x.checkSampling(effort)
	case provider.Gemini:
		only[struct{}](x.body, strings.Fields(`model messages stream stream_options max_tokens max_completion_tokens n temperature top_p
			stop tools tool_choice parallel_tool_calls response_format reasoning_effort service_tier`)...)
		need(slices.Contains([]string{"", "none", "low", "medium", "high"}, effort), "Invalid reasoning_effort: %s", effort)
	default:
		need(!x.body.Get("chat_template_kwargs").Exists() && !x.body.Get("cache_salt").Exists(), "an engine's own field is not supported")
	}
	need(x.body.Get("stream").Bool() || !x.body.Get("stream_options").Exists(), "'stream_options' is only allowed when 'stream' is enabled")
	need(x.body.Get("tools.#").Int() > 0 || !x.body.Get("tool_choice").Exists() && !x.body.Get("tools").Exists(), "'tool_choice' needs 'tools'")
	for _, tool := range x.body.Get("tools.#.function").Array() {
		x.checkTool(tool.Get("name").Str, tool.Get("parameters"), tool.Get("strict").Bool())
	}
	if format := x.body.Get("response_format.json_schema"); format.Exists() {
		x.checkSchema(format.Get("schema"), format.Get("strict").Bool())
	}

	var open []string
	for _, m := range x.body.Get("messages").Array() {
		if m.Get("role").Str == "tool" {
			i := slices.Index(open, m.Get("tool_call_id").Str)
			need(i >= 0, "messages with role 'tool' must be a response to a preceding message with 'tool_calls'")
			open = slices.Delete(open, i, i+1)
			continue
		}
		need(len(open) == 0, "an assistant message with 'tool_calls' must be followed by tool messages")
		if x.kind != provider.Compatible {
			only[openai.ChatCompletionAssistantMessageParam](m)
		}
		for i, call := range m.Get("tool_calls").Array() {
			x.checkCall(i, call)
			open = append(open, call.Get("id").Str)
		}
	}
	need(len(open) == 0, "an assistant message with 'tool_calls' must be followed by tool messages")
}

func (x *exchange) checkSampling(effort string) {
	for _, name := range [...]string{"temperature", "top_p", "stop"} {
		need(!x.body.Get(name).Exists() || !reasons.MatchString(x.body.Get("model").Str) || effort == "none" && name != "stop",
			"Unsupported parameter: '%s' is not supported with this model.", name)
	}
}

func (x *exchange) checkCall(index int, call gjson.Result) {
	switch x.kind {
	case provider.OpenAI:
		only[openai.ChatCompletionMessageFunctionToolCallParam](call)
		need(len(call.Get("id").Str) <= 40, "tool_calls.id: string too long. Expected a string with maximum length 40")
	case provider.Gemini:
		only[openai.ChatCompletionMessageFunctionToolCallParam](call, "extra_content")
		signature := call.Get("extra_content.google.thought_signature").Str
		need(index > 0 || signature != "", "Function call is missing a thought_signature in functionCall parts")
		need(signature == "" || signature == "skip_thought_signature_validator" || signature == Sign(call.Get("function.name").Str), "Corrupted thought signature")
	default:
	}
}
