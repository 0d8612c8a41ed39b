package messages

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// Signature marks the thinking blocks that we mint, which no provider would take back.
const Signature = dialect.Minted

// NewWriter implements dialect.Codec.
func (Codec) NewWriter(req *dialect.Request, head dialect.Head) dialect.Writer {
	a := answer{head: head, ids: dialect.NewCallIDs(req, head)}
	if req.Stream {
		return &streamWriter{answer: a}
	}
	return &wholeWriter{answer: a}
}

type blockKind uint8

const (
	noBlock blockKind = iota
	textBlock
	thinkingBlock
	toolBlock
)

// blockOf gives the kind of block in which each kind of event is written.
var blockOf = [...]blockKind{
	dialect.TextDelta:      textBlock,
	dialect.RefusalDelta:   textBlock,
	dialect.ReasoningDelta: thinkingBlock,
	dialect.Seal:           thinkingBlock,
	dialect.CallStart:      toolBlock,
	dialect.ArgumentsDelta: toolBlock,
	dialect.CallEnd:        toolBlock,
}

// answer is what the two writers share.
type answer struct {
	head dialect.Head
	ids  dialect.CallIDs
	// open is the kind of the block that is being written.
	open blockKind
	// signature ends the open thinking block, if that has a seal.
	signature span.Text
	// native is nil unless the answer came in Messages.
	native *native
}

// translates reports whether e is rendered as part of a translated answer.
func (a *answer) translates(e *dialect.Event) bool {
	return a.native == nil && e.Choice == 0 && (e.IsContent() || e.Kind == dialect.Seal)
}

// appendSignature closes the string before it, and appends the member that ends
// a thinking block, up to its closing quote.
func (a *answer) appendSignature(dst []byte) []byte {
	dst = append(dst, `","signature":"`+Signature...)
	dst = append(dst, a.signature...)
	a.signature = nil
	return dst
}

// appendHead opens the message, up to its content's first block.
func (a *answer) appendHead(dst []byte) []byte {
	dst = span.AppendText(dst, `{"id":`, span.Escape("msg_"+a.head.ID))
	dst = span.AppendText(dst, `,"type":"message","role":"assistant","model":`, span.Escape(a.head.Model))
	return append(dst, `,"content":[`...)
}

// openBlock opens e's block, up to the inside of its text or to its input.
func (a *answer) openBlock(dst []byte, e *dialect.Event) []byte {
	a.open = blockOf[e.Kind]
	switch a.open {
	case thinkingBlock:
		return append(dst, `{"type":"thinking","thinking":"`...)
	case toolBlock:
		dst = span.AppendText(dst, `{"type":"tool_use","id":`, a.ids.Next(e.ID))
		dst = span.AppendText(dst, `,"name":`, e.Name)
		return append(dst, `,"input":`...)
	default:
		return append(dst, `{"type":"text","text":"`...)
	}
}

var stopReasons = [...]string{
	dialect.Finished:    "end_turn",
	dialect.CalledTools: "tool_use",
	dialect.HitCap:      "max_tokens",
	dialect.Filtered:    "refusal",
}

func appendStop(dst []byte, stop dialect.Stop) []byte {
	if stop.Reason == dialect.Finished && len(stop.Sequence) > 0 {
		return span.AppendText(dst, `"stop_reason":"stop_sequence","stop_sequence":`, stop.Sequence)
	}
	dst = span.AppendText(dst, `"stop_reason":`, span.Text(stopReasons[stop.Reason]))
	return append(dst, `,"stop_sequence":null`...)
}

func appendUsage(dst []byte, u dialect.Usage) []byte {
	dst = openUsage(dst, u)
	if u.Searches > 0 {
		dst = span.AppendInt(dst, `,"server_tool_use":{"web_search_requests":`, u.Searches)
		dst = append(dst, `,"web_fetch_requests":0}`...)
	}
	return append(dst, '}')
}

// openUsage appends the usage member without its closing brace.
func openUsage(dst []byte, u dialect.Usage) []byte {
	dst = span.AppendInt(dst, `,"usage":{"input_tokens":`, u.Fresh())
	dst = span.AppendInt(dst, `,"cache_creation_input_tokens":`, u.Written)
	dst = span.AppendInt(dst, `,"cache_read_input_tokens":`, u.Cached)
	if u.Written > 0 {
		dst = span.AppendInt(dst, `,"cache_creation":{"ephemeral_5m_input_tokens":`, u.Written-u.Written1h)
		dst = span.AppendInt(dst, `,"ephemeral_1h_input_tokens":`, u.Written1h)
		dst = append(dst, '}')
	}
	dst = span.AppendInt(dst, `,"output_tokens":`, u.Output)
	if u.Reasoning > 0 {
		dst = span.AppendInt(dst, `,"output_tokens_details":{"thinking_tokens":`, u.Reasoning)
		dst = append(dst, '}')
	}
	return dst
}
