package messages

import (
	"bytes"
	"encoding/base64"
	"errors"
	"unicode"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/flow"
	"launchpad/internal/dialect/span"
)

// NewReader implements dialect.Server.
func (server Server) NewReader(w dialect.Writer, _ dialect.Sending) dialect.Reader {
	r := &flow.Reader{Writer: w, Issuer: server.Name}
	r.Decoder = &decoder{Reader: r, signatures: server.Signatures}
	return r
}

// decoder implements flow.Decoder. It gives the writer each event twice: as it came, and in neutral form.
type decoder struct {
	*flow.Reader
	signatures Signatures
	counts     counts
	// message is that of message_start. It waits for the first block, so that another attempt can still use the writer.
	message       []byte
	hasStopReason bool

	inBlock    bool
	blockIndex int64
	// inToolUse is true if the open block is a call for the client to run.
	inToolUse bool
	// thinking gathers the open block, if that is thinking.
	thinking *block
}

func (d *decoder) Event(v span.Value) error {
	kind := v.Get("type").Keyword()
	switch string(kind) {
	case "message_start":
		d.startMessage(v.Get("message"))
	case "content_block_start":
		if err := d.AddBlock(); err != nil {
			return err
		}
		return d.relay(dialect.NativeEvent, v, d.startBlock)
	case "content_block_delta":
		return d.relay(dialect.NativeEvent, v, d.extendBlock)
	case "content_block_stop":
		return d.relay(dialect.NativeEvent, v, d.stopBlock)
	case "message_delta":
		return d.relay(dialect.NativeEnd, v, d.endMessage)
	case "message_stop":
		d.Complete = d.hasStopReason
	case "ping", "":
	default:
		// A kind that is new to us goes to a Messages client, if it can name an event.
		if d.Started() && !bytes.ContainsFunc(kind, unicode.IsControl) {
			d.Send(dialect.Event{Kind: dialect.NativeEvent, Value: v})
		}
	}
	return nil
}

// relay sends an event as it came, after the message's start, and then has translate read it.
func (d *decoder) relay(kind dialect.EventKind, event span.Value, translate func(event span.Value)) error {
	if !d.Started() {
		message := span.Outline(d.message, 2) // Its usage has members of its own.
		if message.Kind() != span.Object {
			return errors.New("no message_start came")
		}
		d.Send(dialect.Event{Kind: dialect.NativeStart, Value: message})
	}
	d.Send(dialect.Event{Kind: kind, Value: event})
	translate(event)
	return nil
}

func (d *decoder) startMessage(message span.Value) {
	d.message = bytes.Clone(message.Raw())
	d.readUsage(message.Get("usage"), false)
}

func (d *decoder) readUsage(usage span.Value, final bool) {
	d.Note(usage)
	d.Counts = d.counts.read(usage, final)
}

func (d *decoder) startBlock(event span.Value) {
	d.inBlock = true
	d.blockIndex, _ = event.Get("index").Count()
	v := event.Get("content_block")
	switch string(v.Get("type").Keyword()) {
	case "tool_use":
		d.inToolUse = true
		d.Call(v.Get("id").Text(), v.Get("name").Text())
		if input := v.Get("input"); !input.Empty() {
			d.Arguments(span.EscapeBytes(input.Raw()))
		}
	case "thinking", "redacted_thinking":
		d.thinking = newBlock(v)
		d.Text(dialect.ReasoningDelta, v.Get("thinking").Text())
	case "text":
		d.Text(dialect.TextDelta, v.Get("text").Text())
	case "web_search_tool_result":
		// This count stands if the answer is cut before its usage. A search that failed is not billed.
		if v.Get("content").Kind() == span.Array {
			d.counts.usage.Searches++
			d.Counts.Searches++
		}
	}
}

func (d *decoder) extendBlock(event span.Value) {
	delta := event.Get("delta")
	switch {
	case d.inToolUse:
		d.Arguments(delta.Get("partial_json").Text())
	case d.thinking != nil:
		var hidden int64
		dialect.Overwrite(&hidden, delta.Get("estimated_tokens"))
		d.HiddenReasoning += hidden
		d.thinking.add(delta)
		d.Text(dialect.ReasoningDelta, delta.Get("thinking").Text())
	default:
		d.Text(dialect.TextDelta, delta.Get("text").Text())
	}
}

// stopBlock seals a thinking block whole, since Anthropic takes it back only as it was.
func (d *decoder) stopBlock(span.Value) {
	if d.thinking != nil {
		thought := d.thinking.append(nil)
		if d.signatures != nil {
			signature, _ := signatureOf(span.Outline(thought, 1))
			d.signatures.Issued(d.Issuer, signature)
		}
		d.Seal(base64.RawURLEncoding.AppendEncode(nil, thought))
	}
	d.inBlock = false
	d.inToolUse = false
	d.thinking = nil
}

func (d *decoder) endMessage(event span.Value) {
	d.readUsage(event.Get("usage"), true)
	delta := event.Get("delta")
	switch string(delta.Get("stop_reason").Keyword()) {
	case "":
		return
	case "max_tokens", "model_context_window_exceeded":
		d.Stop.Reason = dialect.HitCap
	case "refusal":
		d.Stop.Reason = dialect.Filtered
	}
	d.hasStopReason = true
	d.Stop.Sequence = bytes.Clone(delta.Get("stop_sequence").Text())
}

// CloseAtCap ends the native answer as Anthropic does at max_tokens.
func (d *decoder) CloseAtCap() {
	if !d.Started() {
		return
	}
	if d.inBlock {
		stop := append(openBlockEvent("stop", d.blockIndex), '}')
		d.Send(dialect.Event{Kind: dialect.NativeEvent, Value: span.Outline(stop, 1)})
	}
	const atCap = `{"type":"message_delta","delta":{"stop_reason":"max_tokens","stop_sequence":null}}`
	d.Send(dialect.Event{Kind: dialect.NativeEnd, Value: span.Outline([]byte(atCap), 2)})
}
