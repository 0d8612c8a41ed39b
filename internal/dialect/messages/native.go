package messages

import (
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// native is an answer that came in Messages. The client gets it as it came, but
// for the model's name and the token counts, which are the ledger's.
type native struct {
	// message is that of message_start, without its content and usage.
	message members
	// usage holds the members of the usage that are not token counts.
	usage members
	// delta is that of message_delta, and besideDelta is the rest of that event.
	delta, besideDelta members
	// blocks is gathered only for a client that does not stream.
	blocks []*block
}

// tokenCounts are the members of a usage that come from the ledger.
var tokenCounts = []string{
	"input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "cache_creation", "output_tokens", "output_tokens_details",
}

// keepNative takes the start or the end of a native answer, and reports whether e was either.
func (a *answer) keepNative(e *dialect.Event) bool {
	switch e.Kind {
	case dialect.NativeStart:
		a.native = &native{}
		a.native.message.merge(e.Value, "content", "usage", "stop_details")
		a.native.message.set("model", span.AppendText(nil, "", span.Escape(a.head.Model)))
		a.native.message.set("stop_reason", nil)
		a.native.message.set("stop_sequence", nil)
	case dialect.NativeEnd:
		a.native.delta.merge(e.Value.Get("delta"))
		a.native.besideDelta.merge(e.Value, "type", "delta", "usage")
	default:
		return false
	}
	a.native.usage.merge(e.Value.Get("usage"), tokenCounts...)
	return true
}

func (w *streamWriter) relayNative(dst []byte, e *dialect.Event) []byte {
	if w.keepNative(e) {
		return dst
	}
	dst = w.start(dst)
	dst = append(dst, "event: "...)
	dst = append(dst, e.Value.Get("type").Keyword()...)
	dst = append(dst, "\ndata: "...)
	dst = span.AppendLine(dst, e.Value.Raw())
	return append(dst, "\n\n"...)
}

func (w *wholeWriter) foldNative(e *dialect.Event) {
	if w.keepNative(e) {
		return
	}
	n := w.native
	switch kind := e.Value.Get("type"); {
	case kind.Is("content_block_start"):
		n.blocks = append(n.blocks, newBlock(e.Value.Get("content_block")))
	case kind.Is("content_block_delta") && len(n.blocks) > 0:
		n.blocks[len(n.blocks)-1].add(e.Value.Get("delta"))
	}
}

func (n *native) appendUsage(dst []byte, u dialect.Usage) []byte {
	dst = n.usage.append(openUsage(dst, u))
	return append(dst, '}')
}

// appendMessage appends the message with the blocks that have been gathered, if any.
func (n *native) appendMessage(dst []byte, u dialect.Usage) []byte {
	dst = n.message.append(append(dst, '{'))
	dst = append(dst, `,"content":[`...)
	for _, b := range n.blocks {
		dst = b.append(dst)
	}
	dst = append(dst, ']')
	dst = n.appendUsage(dst, u)
	return append(dst, '}')
}

// appendEnd appends the members of message_delta.
func (n *native) appendEnd(dst []byte, u dialect.Usage) []byte {
	dst = append(dst, `,"delta":`...)
	dst = n.delta.appendObject(dst)
	dst = n.besideDelta.append(dst)
	return n.appendUsage(dst, u)
}

// applyEnd moves the members of message_delta into the message. A null replaces nothing.
func (n *native) applyEnd() {
	for _, m := range slices.Concat(n.delta, n.besideDelta) {
		if m.raw != nil || n.message.index(m.name) < 0 {
			n.message.set(m.name, m.raw)
		}
	}
}
