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
	r.Decoder = &decoder{Reader: r}
	return r
}

// decoder implements flow.Decoder.
type decoder struct {
	*flow.Reader
	// hadDeltas is true if the open item's content has come in deltas.
	hadDeltas bool
}

func (d *decoder) Event(v span.Value) error {
	delta := v.Get("delta").Text()
	switch string(v.Get("type").Keyword()) {
	case "response.output_item.added":
		return d.openItem(v.Get("item"))
	case textForm.deltaEvent:
		d.hadDeltas = true
		d.Text(dialect.TextDelta, delta)
	case refusalForm.deltaEvent:
		d.hadDeltas = true
		d.Text(dialect.RefusalDelta, delta)
	case reasoningForm.deltaEvent:
		d.hadDeltas = true
		d.Text(dialect.ReasoningDelta, delta)
	case functionForm.deltaEvent:
		d.hadDeltas = true
		d.Arguments(delta)
	case "response.output_item.done":
		return d.closeItem(v.Get("item"))
	case "response.completed", "response.incomplete", "response.failed":
		return d.end(v.Get("response"))
	}
	return nil
}

func (d *decoder) Answer(response span.Value) error {
	for item := range response.Get("output").Items() {
		if err := d.openItem(item); err != nil {
			return err
		}
		if err := d.closeItem(item); err != nil {
			return err
		}
	}
	return d.end(response)
}

// CloseAtCap has nothing to send, since these answers are always translated.
func (d *decoder) CloseAtCap() {}

func (d *decoder) openItem(item span.Value) error {
	if err := d.AddBlock(); err != nil {
		return err
	}
	d.hadDeltas = false
	if item.Get("type").Is(functionForm.kind) {
		d.Call(item.Get("call_id").Text(), item.Get("name").Text())
	}
	return nil
}

func (d *decoder) closeItem(item span.Value) error {
	if !d.hadDeltas {
		if err := d.sendContent(item); err != nil {
			return err
		}
	}
	if item.Get("type").Is(reasoningForm.kind) {
		d.Seal(item.Get("encrypted_content").Text())
	}
	return nil
}

// sendContent sends all that a finished item holds.
func (d *decoder) sendContent(item span.Value) error {
	d.Arguments(item.Get("arguments").Text())
	for part := range item.Get("summary").Items() {
		if err := d.AddBlock(); err != nil {
			return err
		}
		d.Text(dialect.ReasoningDelta, part.Get("text").Text())
	}
	for part := range item.Get("content").Items() {
		if err := d.AddBlock(); err != nil {
			return err
		}
		if part.Get("type").Is("output_text") {
			d.Text(dialect.TextDelta, part.Get("text").Text())
		}
		d.Text(dialect.RefusalDelta, part.Get("refusal").Text())
	}
	return nil
}

func (d *decoder) end(response span.Value) error {
	d.readUsage(response.Get("usage"))
	d.Counts.Class = dialect.ClassOf(response.Get("service_tier"))
	switch status := response.Get("status"); {
	case status.Is("completed"):
	case !status.Is("incomplete"):
		return chat.ReadError(http.StatusOK, response.Get("error").Raw())
	case response.Get("incomplete_details").Get("reason").Is("content_filter"):
		d.Stop.Reason = dialect.Filtered
	default:
		d.Stop.Reason = dialect.HitCap
	}
	d.Complete = true
	return nil
}

func (d *decoder) readUsage(usage span.Value) {
	d.Note(usage)
	u := &d.Counts
	input := usage.Get("input_tokens_details")
	u.HasPrompt = dialect.Overwrite(&u.Prompt, usage.Get("input_tokens"))
	u.HasCached = dialect.Overwrite(&u.Cached, input.Get("cached_tokens"))
	u.HasOutput = dialect.Overwrite(&u.Output, usage.Get("output_tokens"))
	dialect.Overwrite(&u.Written, input.Get("cache_write_tokens"))
	dialect.Overwrite(&u.Reasoning, usage.Get("output_tokens_details").Get("reasoning_tokens"))
}
