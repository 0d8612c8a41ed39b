package messages

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// wholeWriter folds events into one message.
type wholeWriter struct {
	answer
	content []byte
	block   int // where in content the open block starts
}

func (w *wholeWriter) Event(dst []byte, e *dialect.Event) []byte {
	if e.Kind >= dialect.NativeStart {
		w.fold(e)
	}
	if !w.translates(e) {
		return dst
	}
	if blockOf[e.Kind] != w.open {
		w.closeBlock()
		w.block = len(w.content)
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
	switch w.open = noBlock; e.State {
	case dialect.CallComplete:
		w.content = append(append(w.content, e.Arguments...), '}')
	case dialect.CallMalformed:
		w.content = append(dialect.AppendMalformed(w.content, e.Arguments), '}')
	case dialect.CallCut:
		w.content = w.content[:w.block]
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
		return w.native.appendMessage(dst, end.Usage)
	}
	w.closeBlock()
	dst = append(append(w.appendHead(dst), w.content...), "],"...)
	return append(appendUsage(appendStop(dst, end.Stop), end.Usage), '}')
}

func (w *wholeWriter) Fail(dst []byte, e *dialect.Error) []byte { return errorBody(dst, e) }
