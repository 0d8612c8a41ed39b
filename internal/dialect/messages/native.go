package messages

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// native is an answer that came in Messages. The client gets it as it came, but
// for the model's name and the token counts, which are the ledger's.
type native struct {
	message members // but for its content and usage
	usage   members // but for the counts
	delta   members // of message_delta
	last    members // the rest of that event
	blocks  []*block
}

var counted = []string{
	"input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "cache_creation", "output_tokens", "output_tokens_details",
}

// keep takes the start or the end of a native answer, and reports whether e was either.
func (a *answer) keep(e *dialect.Event) bool {
	switch e.Kind {
	case dialect.NativeStart:
		a.native = &native{}
		a.native.message.merge(e.Value, "content", "usage", "stop_details")
		a.native.message.set("model", span.AppendText(nil, "", span.Escape(a.head.Model)))
		a.native.message.set("stop_reason", nil)
		a.native.message.set("stop_sequence", nil)
	case dialect.NativeEnd:
		a.native.delta.merge(e.Value.Get("delta"))
		a.native.last.merge(e.Value, "type", "delta", "usage")
	default:
		return false
	}
	a.native.usage.merge(e.Value.Get("usage"), counted...)
	return true
}

func (w *streamWriter) relay(dst []byte, e *dialect.Event) []byte {
	if w.keep(e) {
		return dst
	}
	dst = append(append(w.start(dst), "event: "...), e.Value.Get("type").Word()...)
	return append(span.AppendLine(append(dst, "\ndata: "...), e.Value.Raw()), "\n\n"...)
}

func (w *wholeWriter) fold(e *dialect.Event) {
	if w.keep(e) {
		return
	}
	switch n, kind := w.native, e.Value.Get("type"); {
	case kind.Is("content_block_start"):
		n.blocks = append(n.blocks, newBlock(e.Value.Get("content_block")))
	case kind.Is("content_block_delta") && len(n.blocks) > 0:
		n.blocks[len(n.blocks)-1].add(e.Value.Get("delta"))
	}
}

func (n *native) appendUsage(dst []byte, u dialect.Usage) []byte {
	return append(n.usage.append(openUsage(dst, u)), '}')
}

// appendStart appends the message of message_start.
func (n *native) appendStart(dst []byte) []byte {
	dst = append(n.message.append(append(dst, '{')), `,"content":[]`...)
	return append(n.appendUsage(dst, dialect.Usage{}), '}')
}

// appendEnd appends the members of message_delta.
func (n *native) appendEnd(dst []byte, u dialect.Usage) []byte {
	return n.appendUsage(n.last.append(n.delta.appendObject(append(dst, `,"delta":`...))), u)
}

func (n *native) appendMessage(dst []byte, u dialect.Usage) []byte {
	for _, m := range append(n.delta, n.last...) {
		if m.raw != nil || n.message.index(m.name) < 0 {
			n.message.set(m.name, m.raw)
		}
	}
	dst = append(n.message.append(append(dst, '{')), `,"content":[`...)
	for _, b := range n.blocks {
		dst = b.append(dst)
	}
	return append(n.appendUsage(append(dst, ']'), u), '}')
}
