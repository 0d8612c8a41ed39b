package providertest

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/tidwall/gjson"
)

var (
	legalID = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)
	// Models up to 4.6 take sampling fields, and those up to 4.5 have no adaptive thinking.
	samples    = regexp.MustCompile(`-4-[0-6]`)
	manualOnly = regexp.MustCompile(`-4-[0-5]`)
	// neverForced matches the models that refuse a forced call.
	neverForced = regexp.MustCompile(`(opus|sonnet|fable|mythos)-5-[1-9]`)
)

// Sign returns the signature that a stand-in gives a thought, and takes back with it.
func Sign(thought string) string { return fmt.Sprintf("Ev%x", sha256.Sum256([]byte(thought))) }

func (x *exchange) checkMessagesRequest() {
	more := slices.Concat(x.extra, []string{"stream"})
	if samples.MatchString(x.body.Get("model").Str) {
		more = append(more, "temperature", "top_p", "top_k")
	}
	only[anthropic.BetaMessageNewParams](x.body, more...)
	limit := x.body.Get("max_tokens")
	budget := x.body.Get("thinking.budget_tokens")
	need(limit.Type == gjson.Number, "max_tokens: Field required")
	need(!budget.Exists() || budget.Int() < limit.Int(), "`max_tokens` must be greater than `thinking.budget_tokens`")
	need(x.body.Get("temperature").Float() <= 1, "temperature: range: 0..1")
	need(!x.body.Get("temperature").Exists() || !x.body.Get("top_p").Exists(), "`temperature` and `top_p` cannot both be specified")
	need(!x.body.Get("stop_sequences").Exists() || x.body.Get("stop_sequences").IsArray(), "stop_sequences: Input should be a valid list")
	x.checkPrompt()
}

func (x *exchange) checkPrompt() {
	need(x.r.Header.Get("Anthropic-Version") != "", "anthropic-version: header is required")
	thinking := x.body.Get("thinking.type").Str
	need(thinking != "enabled" || x.body.Get("thinking.budget_tokens").Int() >= 1024, "thinking.budget_tokens: must be at least 1024")
	need(thinking != "adaptive" || !manualOnly.MatchString(x.body.Get("model").Str), "adaptive thinking is not supported on this model")
	need(thinking != "" && thinking != "disabled" || !strings.Contains(x.body.Get("context_management").Raw, "clear_thinking"),
		"the clear_thinking strategy requires `thinking` to be enabled")
	only[anthropic.BetaOutputConfigParam](x.body.Get("output_config"))
	need(slices.Contains([]string{"", "low", "medium", "high", "xhigh", "max"}, x.body.Get("output_config.effort").Str), "output_config.effort: not valid")
	need(!x.body.Get("tool_choice").Exists() || x.body.Get("tools.#").Int() > 0, "tool_choice may only be specified while providing tools")
	choice := x.body.Get("tool_choice.type").Str
	need(choice != "any" && choice != "tool" || !neverForced.MatchString(x.body.Get("model").Str), `tool_choice: type "tool" and "any" are not supported for this model.`)
	if schema := x.body.Get("output_config.format.schema"); schema.Exists() {
		x.checkSchema(schema, true)
	}

	h := history{seen: map[string]bool{}}
	for _, tool := range x.body.Get("tools").Array() {
		h.marker(tool)
		if !tool.Get("type").Exists() {
			only[anthropic.BetaToolParam](tool)
			x.checkTool(tool.Get("name").Str, tool.Get("input_schema"), tool.Get("strict").Bool())
		}
	}
	for _, block := range blocksOf(x.body.Get("system")) {
		h.block(block)
	}
	messages := x.body.Get("messages").Array()
	need(len(messages) > 0, "messages: at least one message is required")
	for _, m := range messages {
		h.message(m)
	}
	need(len(h.open) == 0, "`tool_use` ids were found without `tool_result` blocks immediately after")
	need(thinking != "enabled" || h.opening == "" || strings.HasSuffix(h.opening, "thinking"),
		"Expected `thinking` or `redacted_thinking`, but found `%s`", h.opening)
}

func blocksOf(content gjson.Result) []gjson.Result {
	if content.Type == gjson.String {
		return []gjson.Result{gjson.Parse(`{"type":"text","text":` + content.Raw + `}`)}
	}
	return content.Array()
}

// history is what the rules remember of the messages so far.
type history struct {
	seen    map[string]bool // call ids
	open    []string        // those without a result
	markers int
	short   bool   // a five-minute marker has come
	opening string // the type of the first block of the assistant's turn, while that goes on
}

func (h *history) message(m gjson.Result) {
	role, blocks, waiting := m.Get("role").Str, blocksOf(m.Get("content")), len(h.open)
	need(role == "user" || role == "assistant" || role == "system", "messages: Unexpected role %q", role)
	need(len(blocks) > 0, "messages: all messages must have non-empty content")
	need(len(blocks) >= waiting, "`tool_use` ids were found without `tool_result` blocks immediately after")
	if role == "user" && waiting == 0 {
		h.opening = ""
	} else if role == "assistant" && h.opening == "" {
		h.opening = blocks[0].Get("type").Str
	}
	for i, block := range blocks {
		need(i >= waiting || block.Get("type").Str == "tool_result", "`tool_use` ids were found without `tool_result` blocks immediately after")
		h.block(block)
	}
}

func (h *history) block(block gjson.Result) {
	h.marker(block)
	switch block.Get("type").Str {
	case "text":
		only[anthropic.BetaTextBlockParam](block)
		need(strings.TrimSpace(block.Get("text").Str) != "", "text content blocks must contain non-whitespace text")
	case "thinking":
		only[anthropic.BetaThinkingBlockParam](block)
		need(block.Get("signature").Str == Sign(block.Get("thinking").Str), "Invalid `signature` in `thinking` block")
	case "image":
		only[anthropic.BetaImageBlockParam](block)
		need(slices.Contains([]string{"", "image/png", "image/jpeg", "image/gif", "image/webp"}, block.Get("source.media_type").Str), "media_type: not valid")
	case "document":
		only[anthropic.BetaRequestDocumentBlockParam](block)
	case "tool_use":
		only[anthropic.BetaToolUseBlockParam](block)
		id := block.Get("id").Str
		need(legalID.MatchString(id), "tool_use.id: String should match pattern '%s'", legalID)
		need(!h.seen[id], "`tool_use` ids must be unique")
		need(block.Get("input").IsObject(), "tool_use.input: Input should be a valid dictionary")
		h.seen[id], h.open = true, append(h.open, id)
	case "tool_result":
		only[anthropic.BetaToolResultBlockParam](block)
		i := slices.Index(h.open, block.Get("tool_use_id").Str)
		need(i >= 0, "unexpected `tool_use_id` found in `tool_result` blocks")
		h.open = slices.Delete(h.open, i, i+1)
		need(!block.Get("is_error").Bool() || block.Get("content").String() != "", "content cannot be empty if `is_error` is true")
		if content := block.Get("content"); content.IsArray() {
			for _, inner := range content.Array() {
				h.block(inner)
			}
		}
	}
}

func (h *history) marker(block gjson.Result) {
	marker := block.Get("cache_control")
	if !marker.Exists() {
		return
	}
	h.markers++
	long := marker.Get("ttl").Str == "1h"
	need(h.markers <= 4, "A maximum of 4 blocks with cache_control may be provided")
	need(marker.Get("type").Str == "ephemeral", "cache_control.type: must be ephemeral")
	need(!long || !h.short, "a ttl='1h' cache_control block must not come after a ttl='5m' one")
	h.short = !long
}
