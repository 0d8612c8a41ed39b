package messages

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
	"launchpad/internal/dialect/sse"
)

// streamWriter writes a message as a stream of events.
type streamWriter struct {
	answer
	started bool
	// index is that of the open block, or else of the next.
	index int64
	// deltaStart is how each of the open block's deltas starts, up to the inside of its text.
	deltaStart []byte
}

// blockForms gives, for each kind of block, what closes it while it is empty and what opens a delta of it.
var blockForms = [...]struct{ closeEmpty, openDelta string }{
	textBlock:     {`"}`, `,"delta":{"type":"text_delta","text":"`},
	thinkingBlock: {`","signature":""}`, `,"delta":{"type":"thinking_delta","thinking":"`},
	toolBlock:     {`{}}`, `,"delta":{"type":"input_json_delta","partial_json":"`},
}

func (w *streamWriter) Event(dst []byte, e *dialect.Event) []byte {
	switch {
	case e.Kind >= dialect.NativeStart:
		return w.relayNative(dst, e)
	case !w.translates(e):
		return dst
	case e.Kind == dialect.CallEnd:
		return w.stopBlock(dst)
	case blockOf[e.Kind] != w.open:
		dst = w.startBlock(dst, e)
	}
	if e.Kind == dialect.Seal {
		w.signature = e.Sealing()
		return w.stopBlock(dst)
	}
	if len(e.Text) == 0 {
		return dst
	}
	dst = append(dst, w.deltaStart...)
	dst = append(dst, e.Text...)
	return append(dst, "\"}}\n\n"...)
}

// start sends message_start, once. It reports no usage: Claude Code keeps any count that message_delta later gives as 0.
func (w *streamWriter) start(dst []byte) []byte {
	if w.started {
		return dst
	}
	w.started = true
	dst = sse.Open(dst, "message_start")
	dst = append(dst, `,"message":`...)
	if w.native != nil {
		return sse.Close(w.native.appendMessage(dst, dialect.Usage{}))
	}
	dst = w.appendHead(dst)
	dst = append(dst, `],"stop_reason":null,"stop_sequence":null`...)
	dst = appendUsage(dst, dialect.Usage{})
	return sse.Close(append(dst, '}'))
}

func (w *streamWriter) openBlockEvent(dst []byte, name string) []byte {
	return span.AppendInt(sse.Open(dst, name), `,"index":`, w.index)
}

// startBlock stops the open block, and starts the one that e belongs in.
func (w *streamWriter) startBlock(dst []byte, e *dialect.Event) []byte {
	dst = w.start(dst)
	dst = w.stopBlock(dst)
	dst = w.openBlockEvent(dst, "content_block_start")
	dst = append(dst, `,"content_block":`...)
	dst = w.openBlock(dst, e)
	dst = append(dst, blockForms[w.open].closeEmpty...)

	w.deltaStart = w.openBlockEvent(w.deltaStart[:0], "content_block_delta")
	w.deltaStart = append(w.deltaStart, blockForms[w.open].openDelta...)
	return sse.Close(dst)
}

// stopBlock stops the open block, if there is one.
func (w *streamWriter) stopBlock(dst []byte) []byte {
	if w.open == noBlock {
		return dst
	}
	if w.open == thinkingBlock {
		dst = w.openBlockEvent(dst, "content_block_delta")
		dst = append(dst, `,"delta":{"type":"signature_delta`...)
		dst = w.appendSignature(dst)
		dst = sse.Close(append(dst, `"}`...))
	}
	dst = sse.Close(w.openBlockEvent(dst, "content_block_stop"))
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
	dst = w.start(dst)
	dst = w.stopBlock(dst)
	dst = sse.Open(dst, "message_delta")
	if w.native != nil {
		dst = w.native.appendEnd(dst, end.Usage)
	} else {
		dst = append(dst, `,"delta":{`...)
		dst = appendStop(dst, end.Stop)
		dst = append(dst, '}')
		dst = appendUsage(dst, end.Usage)
	}
	dst = sse.Close(dst)
	return sse.Close(sse.Open(dst, "message_stop"))
}

func (w *streamWriter) Fail(dst []byte, e *dialect.Error) []byte {
	dst = sse.Open(dst, "error")
	return sse.Close(appendError(dst, e))
}
