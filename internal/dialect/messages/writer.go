package messages

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
	"launchpad/internal/dialect/sse"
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

var blockOf = [...]blockKind{
	dialect.Seal:      thinkingBlock,
	dialect.TextDelta: textBlock, dialect.RefusalDelta: textBlock, dialect.ReasoningDelta: thinkingBlock,
	dialect.CallStart: toolBlock, dialect.ArgumentsDelta: toolBlock, dialect.CallEnd: toolBlock,
}

// answer is what the two writers share.
type answer struct {
	head dialect.Head
	ids  dialect.CallIDs
	open blockKind
	// signature ends the open thinking block, if that has a seal.
	signature span.Text
	native    *native // nil unless the answer is in Messages already
}

// translates reports whether e is rendered as part of a translated answer.
func (a *answer) translates(e *dialect.Event) bool {
	return a.native == nil && e.Choice == 0 && (e.IsContent() || e.Kind == dialect.Seal)
}

// appendSignature appends the member that ends a thinking block, up to its closing quote.
func (a *answer) appendSignature(dst []byte) []byte {
	dst = append(append(dst, `","signature":"`+Signature...), a.signature...)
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
	switch a.open = blockOf[e.Kind]; a.open {
	case thinkingBlock:
		return append(dst, `{"type":"thinking","thinking":"`...)
	case toolBlock:
		dst = span.AppendText(dst, `{"type":"tool_use","id":`, a.ids.Next(e.ID))
		return append(span.AppendText(dst, `,"name":`, e.Name), `,"input":`...)
	default:
		return append(dst, `{"type":"text","text":"`...)
	}
}

var stopReasons = [...]string{
	dialect.Finished: "end_turn", dialect.CalledTools: "tool_use", dialect.HitCap: "max_tokens", dialect.Filtered: "refusal",
}

func appendStop(dst []byte, stop dialect.Stop) []byte {
	if stop.Reason == dialect.Finished && len(stop.Sequence) > 0 {
		return span.AppendText(dst, `"stop_reason":"stop_sequence","stop_sequence":`, stop.Sequence)
	}
	return append(span.AppendText(dst, `"stop_reason":`, span.Text(stopReasons[stop.Reason])), `,"stop_sequence":null`...)
}

func appendUsage(dst []byte, u dialect.Usage) []byte {
	return append(openUsage(dst, u), '}')
}

func openUsage(dst []byte, u dialect.Usage) []byte {
	dst = span.AppendInt(dst, `,"usage":{"input_tokens":`, u.Fresh())
	dst = span.AppendInt(dst, `,"cache_creation_input_tokens":`, u.Written)
	dst = span.AppendInt(dst, `,"cache_read_input_tokens":`, u.Cached)
	if u.Written > 0 {
		dst = span.AppendInt(dst, `,"cache_creation":{"ephemeral_5m_input_tokens":`, u.Written-u.Written1h)
		dst = append(span.AppendInt(dst, `,"ephemeral_1h_input_tokens":`, u.Written1h), '}')
	}
	if dst = span.AppendInt(dst, `,"output_tokens":`, u.Output); u.Reasoning > 0 {
		dst = append(span.AppendInt(dst, `,"output_tokens_details":{"thinking_tokens":`, u.Reasoning), '}')
	}
	return dst
}

type streamWriter struct {
	answer
	started bool
	index   int64
	delta   []byte // the start of each of the open block's deltas
}

var blockForms = [...]struct{ empty, delta string }{
	textBlock:     {`"}`, `,"delta":{"type":"text_delta","text":"`},
	thinkingBlock: {`","signature":""}`, `,"delta":{"type":"thinking_delta","thinking":"`},
	toolBlock:     {`{}}`, `,"delta":{"type":"input_json_delta","partial_json":"`},
}

func (w *streamWriter) Event(dst []byte, e *dialect.Event) []byte {
	switch {
	case e.Kind >= dialect.NativeStart:
		return w.relay(dst, e)
	case !w.translates(e):
		return dst
	case e.Kind == dialect.CallEnd:
		return w.closeBlock(dst)
	case blockOf[e.Kind] != w.open:
		dst = w.blockEvent(w.closeBlock(w.start(dst)), "content_block_start")
		dst = w.openBlock(append(dst, `,"content_block":`...), e)
		dst = sse.Close(append(dst, blockForms[w.open].empty...))
		w.delta = append(w.blockEvent(w.delta[:0], "content_block_delta"), blockForms[w.open].delta...)
	}
	if e.Kind == dialect.Seal {
		w.signature = e.Sealing()
		return w.closeBlock(dst)
	}
	if len(e.Text) == 0 {
		return dst
	}
	return append(append(append(dst, w.delta...), e.Text...), "\"}}\n\n"...)
}

// start reports no usage: Claude Code keeps any count that message_delta later gives as 0.
func (w *streamWriter) start(dst []byte) []byte {
	if w.started {
		return dst
	}
	w.started = true
	dst = append(sse.Open(dst, "message_start"), `,"message":`...)
	if w.native != nil {
		return sse.Close(w.native.appendStart(dst))
	}
	dst = w.appendHead(dst)
	dst = appendUsage(append(dst, `],"stop_reason":null,"stop_sequence":null`...), dialect.Usage{})
	return sse.Close(append(dst, '}'))
}

func (w *streamWriter) blockEvent(dst []byte, name string) []byte {
	return span.AppendInt(sse.Open(dst, name), `,"index":`, w.index)
}

func (w *streamWriter) closeBlock(dst []byte) []byte {
	if w.open == noBlock {
		return dst
	}
	if w.open == thinkingBlock {
		dst = w.blockEvent(dst, "content_block_delta")
		dst = sse.Close(append(w.appendSignature(append(dst, `,"delta":{"type":"signature_delta`...)), `"}`...))
	}
	dst = sse.Close(w.blockEvent(dst, "content_block_stop"))
	w.open = noBlock
	w.index++
	return dst
}

func (w *streamWriter) Heartbeat(dst []byte) []byte {
	if !w.started {
		return w.start(dst)
	}
	return sse.Close(sse.Open(dst, "ping"))
}

func (w *streamWriter) Close(dst []byte, end dialect.End) []byte {
	dst = sse.Open(w.closeBlock(w.start(dst)), "message_delta")
	if w.native != nil {
		dst = w.native.appendEnd(dst, end.Usage)
	} else {
		dst = appendUsage(append(appendStop(append(dst, `,"delta":{`...), end.Stop), '}'), end.Usage)
	}
	return sse.Close(sse.Open(sse.Close(dst), "message_stop"))
}

func (w *streamWriter) Fail(dst []byte, e *dialect.Error) []byte {
	return sse.Close(appendError(sse.Open(dst, "error"), e))
}
