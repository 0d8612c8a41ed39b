package completions

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/span"
)

// NewWriter implements dialect.Codec.
func (Codec) NewWriter(req *dialect.Request, head dialect.Head) dialect.Writer {
	opening := span.AppendText(nil, `{"id":`, span.Escape("cmpl-"+head.ID))
	opening = span.AppendInt(opening, `,"object":"text_completion","created":`, head.Created)
	opening = span.AppendText(opening, `,"model":`, span.Escape(head.Model))
	opening = append(opening, `,"choices":[`...)
	if req.Stream {
		return &streamWriter{opening: opening, wantsUsage: req.WantsUsage}
	}
	return &wholeWriter{opening: opening, texts: map[int]span.Text{}}
}

// appendChoice appends one entry of choices. finishReason is JSON.
func appendChoice(dst []byte, index int, text span.Text, finishReason string) []byte {
	dst = span.AppendInt(span.AppendComma(dst), `{"index":`, int64(index))
	dst = span.AppendText(dst, `,"text":`, text)
	dst = append(dst, `,"logprobs":null,"finish_reason":`...)
	dst = append(dst, finishReason...)
	return append(dst, '}')
}

// wholeWriter gathers each choice's text.
type wholeWriter struct {
	// opening is the answer up to its first choice.
	opening []byte
	texts   map[int]span.Text
}

func (w *wholeWriter) Event(dst []byte, e *dialect.Event) []byte {
	if e.Kind == dialect.TextDelta {
		w.texts[e.Choice] = append(w.texts[e.Choice], e.Text...)
	}
	return dst
}

func (w *wholeWriter) Heartbeat(dst []byte) []byte { return append(dst, '\n') }

func (w *wholeWriter) Close(dst []byte, end dialect.End) []byte {
	dst = append(dst, w.opening...)
	for i, stop := range end.Stops() {
		dst = appendChoice(dst, i, w.texts[i], chat.FinishReason(stop))
	}
	dst = chat.AppendUsage(append(dst, ']'), end.Usage)
	return append(dst, '}')
}

func (w *wholeWriter) Fail(dst []byte, e *dialect.Error) []byte {
	return append(dst, Codec{}.Refuse(e).Body...)
}

// streamWriter writes a chunk for each piece of text.
type streamWriter struct {
	// opening is a chunk up to its choice.
	opening    []byte
	wantsUsage bool
}

func (w *streamWriter) openChunk(dst []byte) []byte {
	return append(append(dst, "data: "...), w.opening...)
}

func (w *streamWriter) appendChunk(dst []byte, index int, text span.Text, finishReason string) []byte {
	dst = appendChoice(w.openChunk(dst), index, text, finishReason)
	return append(dst, "]}\n\n"...)
}

func (w *streamWriter) Event(dst []byte, e *dialect.Event) []byte {
	if e.Kind != dialect.TextDelta {
		return dst
	}
	return w.appendChunk(dst, e.Choice, e.Text, "null")
}

func (w *streamWriter) Heartbeat(dst []byte) []byte { return w.appendChunk(dst, 0, nil, "null") }

func (w *streamWriter) Close(dst []byte, end dialect.End) []byte {
	for i, stop := range end.Stops() {
		dst = w.appendChunk(dst, i, nil, chat.FinishReason(stop))
	}
	if w.wantsUsage {
		dst = append(w.openChunk(dst), ']')
		dst = append(chat.AppendUsage(dst, end.Usage), "}\n\n"...)
	}
	return append(dst, "data: [DONE]\n\n"...)
}

// Fail sends no [DONE], which a lax client would take for success.
func (w *streamWriter) Fail(dst []byte, e *dialect.Error) []byte {
	dst = append(dst, "data: "...)
	dst = append(dst, Codec{}.Refuse(e).Body...)
	return append(dst, "\n\n"...)
}
