package responses

import (
	"net/http"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/flow"
	"launchpad/internal/dialect/span"
)

// NewReader implements dialect.Server.
func (server Server) NewReader(w dialect.Writer, _ dialect.Sending) dialect.Reader {
	r := &flow.Reader{Writer: w, Issuer: server.Chat.Name}
	r.Grammar = &grammar{Reader: r}
	return r
}

type grammar struct {
	*flow.Reader
	relayed bool // the open item's content has come in deltas
}

func (g *grammar) Event(v span.Value) error {
	switch delta := v.Get("delta").Text(); string(v.Get("type").Word()) {
	case "response.output_item.added":
		g.open(v.Get("item"))
	case textForm.delta:
		g.relayed = true
		g.Text(dialect.TextDelta, delta)
	case refusalForm.delta:
		g.relayed = true
		g.Text(dialect.RefusalDelta, delta)
	case reasoningForm.delta:
		g.relayed = true
		g.Text(dialect.ReasoningDelta, delta)
	case functionForm.delta:
		g.relayed = true
		g.Arguments(delta)
	case "response.output_item.done":
		g.close(v.Get("item"))
	case "response.completed", "response.incomplete", "response.failed":
		return g.end(v.Get("response"))
	}
	return nil
}

func (g *grammar) Answer(response span.Value) error {
	for item := range response.Get("output").Items() {
		g.open(item)
		g.close(item)
	}
	return g.end(response)
}

// CloseAtCap has nothing to send, since these answers are always translated.
func (g *grammar) CloseAtCap() {}

func (g *grammar) open(item span.Value) {
	if g.relayed = false; item.Get("type").Is(functionForm.kind) {
		g.Call(item.Get("call_id").Text(), item.Get("name").Text())
	}
}

func (g *grammar) close(item span.Value) {
	if !g.relayed {
		g.Arguments(item.Get("arguments").Text())
		for part := range item.Get("summary").Items() {
			g.Text(dialect.ReasoningDelta, part.Get("text").Text())
		}
		for part := range item.Get("content").Items() {
			if part.Get("type").Is("output_text") {
				g.Text(dialect.TextDelta, part.Get("text").Text())
			}
			g.Text(dialect.RefusalDelta, part.Get("refusal").Text())
		}
	}
	if item.Get("type").Is(reasoningForm.kind) {
		g.Seal(item.Get("encrypted_content").Text())
	}
}

func (g *grammar) end(response span.Value) error {
	u, usage := &g.Counts, g.Note(response.Get("usage"))
	u.HasPrompt = dialect.Overwrite(&u.Prompt, usage.Get("input_tokens"))
	u.HasCached = dialect.Overwrite(&u.Cached, usage.Get("input_tokens_details").Get("cached_tokens"))
	u.HasOutput = dialect.Overwrite(&u.Output, usage.Get("output_tokens"))
	dialect.Overwrite(&u.Written, usage.Get("input_tokens_details").Get("cache_write_tokens"))
	dialect.Overwrite(&u.Reasoning, usage.Get("output_tokens_details").Get("reasoning_tokens"))
	u.Class = dialect.ClassOf(response.Get("service_tier"))
	switch status := response.Get("status"); {
	case status.Is("completed"):
	case !status.Is("incomplete"):
		return chat.ReadError(http.StatusOK, response.Get("error").Raw())
	case response.Get("incomplete_details").Get("reason").Is("content_filter"):
		g.Stop.Reason = dialect.Filtered
	default:
		g.Stop.Reason = dialect.HitCap
	}
	g.Over = true
	return nil
}
