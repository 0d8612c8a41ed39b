package messages

import (
	"bytes"
	"encoding/base64"
	"errors"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/flow"
	"launchpad/internal/dialect/span"
)

// NewReader implements dialect.Server.
func (server Server) NewReader(w dialect.Writer, _ dialect.Sending) dialect.Reader {
	r := &flow.Reader{Writer: w, Issuer: server.Name}
	r.Grammar = &grammar{Reader: r, signatures: server.Signatures}
	return r
}

// grammar gives the writer each event twice: as it came, and in neutral form.
type grammar struct {
	*flow.Reader
	signatures Signatures
	// message waits for the first block, so that another attempt can still use the writer.
	message []byte
	counts  counts
	stopped bool

	inBlock bool   // a block is open
	index   int64  // of the open block
	calls   bool   // the open block is a call for the client
	thought *block // the open block, if it is thinking
}

func (g *grammar) Event(v span.Value) error {
	kind := string(v.Get("type").Word())
	switch kind {
	case "message_start":
		g.message = bytes.Clone(v.Get("message").Raw())
		g.Counts = g.counts.read(g.Note(v.Get("message").Get("usage")), false)
		return nil
	case "message_stop":
		g.Over = g.stopped
		return nil
	case "content_block_start", "content_block_delta", "content_block_stop", "message_delta":
	default:
		if kind != "ping" && kind != "" && g.Started() && !bytes.ContainsFunc([]byte(kind), isBreak) {
			g.Send(dialect.Event{Kind: dialect.NativeEvent, Value: v})
		}
		return nil
	}
	if !g.Started() {
		message, _ := new(span.Doc).Parse(g.message)
		if message.Kind() != span.Object {
			return errors.New("no message_start came")
		}
		g.Send(dialect.Event{Kind: dialect.NativeStart, Value: message})
	}
	if kind == "message_delta" {
		g.end(v)
		return nil
	}
	g.Send(dialect.Event{Kind: dialect.NativeEvent, Value: v})
	switch kind {
	case "content_block_start":
		g.inBlock = true
		g.index, _ = v.Get("index").Count()
		g.open(v.Get("content_block"))
	case "content_block_delta":
		g.delta(v.Get("delta"))
	default:
		if g.thought != nil {
			thought := g.thought.append(nil)
			if signature, _ := signatureOf(outline(thought, 1)); g.signatures != nil {
				g.signatures.Issued(g.Issuer, signature)
			}
			g.Seal(base64.RawURLEncoding.AppendEncode(nil, thought))
		}
		g.inBlock = false
		g.calls, g.thought = false, nil
	}
	return nil
}

// CloseAtCap ends the native answer as Anthropic does at max_tokens.
func (g *grammar) CloseAtCap() {
	if !g.Started() {
		return
	}
	if g.inBlock {
		stop := span.AppendInt(nil, `{"type":"content_block_stop","index":`, g.index)
		g.Send(dialect.Event{Kind: dialect.NativeEvent, Value: outline(append(stop, '}'), 1)})
	}
	const atCap = `{"type":"message_delta","delta":{"stop_reason":"max_tokens","stop_sequence":null}}`
	g.Send(dialect.Event{Kind: dialect.NativeEnd, Value: outline([]byte(atCap), 2)})
}

func isBreak(c rune) bool { return c < ' ' }

func (g *grammar) open(v span.Value) {
	switch kind := v.Get("type"); {
	case kind.Is("tool_use"):
		g.calls = true
		g.Call(v.Get("id").Text(), v.Get("name").Text())
		if input := v.Get("input"); !input.Empty() {
			g.Arguments(span.AppendEscaped(nil, input.Raw()))
		}
	case kind.Is("thinking"), kind.Is("redacted_thinking"):
		g.thought = newBlock(v)
		g.Text(dialect.ReasoningDelta, v.Get("thinking").Text())
	case kind.Is("text"):
		g.Text(dialect.TextDelta, v.Get("text").Text())
	}
}

func (g *grammar) delta(v span.Value) {
	switch {
	case g.calls:
		g.Arguments(v.Get("partial_json").Text())
	case g.thought != nil:
		var unseen int64
		dialect.Overwrite(&unseen, v.Get("estimated_tokens"))
		g.Unseen += unseen
		g.thought.add(v)
		g.Text(dialect.ReasoningDelta, v.Get("thinking").Text())
	default:
		g.Text(dialect.TextDelta, v.Get("text").Text())
	}
}

func (g *grammar) end(v span.Value) {
	g.Counts = g.counts.read(g.Note(v.Get("usage")), true)
	g.Send(dialect.Event{Kind: dialect.NativeEnd, Value: v})
	delta := v.Get("delta")
	switch delta.Get("stop_reason").String() {
	case "":
		return
	case "max_tokens", "model_context_window_exceeded":
		g.Stop.Reason = dialect.HitCap
	case "refusal":
		g.Stop.Reason = dialect.Filtered
	}
	g.stopped, g.Stop.Sequence = true, bytes.Clone(delta.Get("stop_sequence").Text())
}

// streamed lists the members that a stream sends in deltas, by their block's type.
var streamed = map[string][]string{
	"text": {"text"}, "thinking": {"thinking", "signature"}, "tool_use": {"input"}, "server_tool_use": {"input"}, "mcp_tool_use": {"input"},
}

// Answer reads a whole message as the stream that would have carried it.
func (g *grammar) Answer(message span.Value) error {
	if message.Get("content").Kind() != span.Array {
		return errors.New("the answer is not a message")
	}
	var head, last, delta members
	head.merge(message, "content")
	events := [][]byte{head.appendObject([]byte(`{"type":"message_start","message":`))}
	index := int64(0)
	for v := range message.Get("content").Items() {
		events = append(events, unfold(v, index)...)
		index++
	}
	for _, name := range [...]string{"stop_reason", "stop_sequence", "stop_details", "container"} {
		delta.copy(message, name)
	}
	last.set("delta", delta.appendObject(nil))
	last.copy(message, "usage")
	last.copy(message, "context_management")
	for _, open := range append(events, last.append([]byte(`{"type":"message_delta"`)), []byte(`{"type":"message_stop"`)) {
		if err := g.Read(append(open, '}'), false); err != nil {
			return err
		}
	}
	return nil
}

// unfold returns a block's events, each without its closing brace.
func unfold(v span.Value, index int64) (events [][]byte) {
	event := func(name string) []byte {
		return span.AppendInt(nil, `{"type":"content_block_`+name+`","index":`, index)
	}
	start := newBlock(v).members
	for _, name := range streamed[v.Get("type").String()] {
		delta, empty := span.AppendText(nil, `"`+name+`_delta","`+name+`":`, v.Get(name).Text()), `""`
		if name == "input" {
			delta, empty = span.AppendText(nil, `"input_json_delta","partial_json":`, span.AppendEscaped(nil, v.Get(name).Raw())), "{}"
		}
		start.set(name, []byte(empty))
		events = append(events, slices.Concat(event("delta"), []byte(`,"delta":{"type":`), delta, []byte("}")))
	}
	return slices.Concat([][]byte{start.appendObject(append(event("start"), `,"content_block":`...))}, events, [][]byte{event("stop")})
}
