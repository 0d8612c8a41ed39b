package messages

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// wholeWriter folds events into one message.
type wholeWriter struct {
	answer
	content []byte
	// blockStart is the offset in content of the open block.
	blockStart int
}

func (w *wholeWriter) Event(dst []byte, e *dialect.Event) []byte {
	if e.Kind >= dialect.NativeStart {
		w.foldNative(e)
	}
	if !w.translates(e) {
		return dst
	}
	if blockOf[e.Kind] != w.open {
		w.closeBlock()
		w.blockStart = len(w.content)
		w.content = w.openBlock(span.AppendComma(w.content), e)
	}
	switch {
	case e.Kind == dialect.CallEnd:
		w.endCall(e)
	case e.Kind == dialect.Seal:
		w.signature = e.Sealing()
		w.closeBlock()
	case w.open != toolBlock:
		w.content = append(w.content, e.Text...)
	}
	return dst
}

// endCall leaves out a call that was cut short, since no object stands for it.
func (w *wholeWriter) endCall(e *dialect.Event) {
	w.open = noBlock
	switch e.State {
	case dialect.CallComplete:
		w.content = append(w.content, e.Arguments...)
		w.content = append(w.content, '}')
	case dialect.CallMalformed:
		w.content = dialect.AppendMalformed(w.content, e.Arguments)
		w.content = append(w.content, '}')
	case dialect.CallCut:
		w.content = w.content[:w.blockStart]
	}
}

func (w *wholeWriter) closeBlock() {
	if w.open == thinkingBlock {
		w.content = w.appendSignature(w.content)
	}
	if w.open != noBlock {
		w.content = append(w.content, `"}`...)
	}
	w.open = noBlock
}

func (w *wholeWriter) Heartbeat(dst []byte) []byte { return append(dst, '\n') }

func (w *wholeWriter) Close(dst []byte, end dialect.End) []byte {
	if w.native != nil {
		w.native.applyEnd()
		return w.native.appendMessage(dst, end.Usage)
	}
	w.closeBlock()
	dst = w.appendHead(dst)
	dst = append(dst, w.content...)
	dst = append(dst, "],"...)
	dst = appendStop(dst, end.Stop)
	dst = appendUsage(dst, end.Usage)
	return append(dst, '}')
}

func (w *wholeWriter) Fail(dst []byte, e *dialect.Error) []byte { return errorBody(dst, e) }
