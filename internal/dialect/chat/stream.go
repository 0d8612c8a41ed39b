package chat

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// streamWriter writes a chunk for each event.
type streamWriter struct {
	answer
	wantsUsage bool
}

func (w *streamWriter) Event(dst []byte, e *dialect.Event) []byte {
	if !e.IsContent() {
		w.keepField(e)
		return dst
	}
	d := w.choice(e.Choice)
	if e.Kind == dialect.CallEnd && d.callFields.isEmpty() {
		d.callsEnded++
		return dst
	}
	dst = span.AppendComma(w.openChunk(dst, d))
	switch e.Kind {
	case dialect.TextDelta:
		dst = span.AppendText(dst, `"content":`, e.Text)
	case dialect.RefusalDelta:
		dst = span.AppendText(dst, `"refusal":`, e.Text)
	case dialect.ReasoningDelta:
		dst = span.AppendText(dst, "", e.Name)
		dst = span.AppendText(dst, ":", e.Text)
	default:
		dst = w.appendCallDelta(dst, d, e)
	}
	return closeChunk(dst, d, "null")
}

func (w *streamWriter) appendCallDelta(dst []byte, d *draft, e *dialect.Event) []byte {
	dst = span.AppendInt(dst, `"tool_calls":[{"index":`, d.callsEnded)
	switch e.Kind {
	case dialect.CallStart:
		dst = w.openCall(append(dst, ','), e)
		dst = append(dst, '"')
	case dialect.CallEnd:
		d.callsEnded++
		dst = d.callFields.drain(dst)
		dst = append(dst, `,"function":{"arguments":""`...)
	default:
		dst = span.AppendText(dst, `,"function":{"arguments":`, e.Text)
	}
	return append(dst, "}}]"...)
}

// openChunk opens a chunk for one choice, up to the inside of its delta.
func (w *streamWriter) openChunk(dst []byte, d *draft) []byte {
	dst = append(dst, "data: "...)
	dst = w.appendHead(dst)
	dst = span.AppendInt(dst, `{"index":`, d.index)
	dst = append(dst, `,"delta":{`...)
	if !d.sentRole {
		d.sentRole = true
		dst = append(dst, `"role":"assistant"`...)
	}
	return dst
}

func closeChunk(dst []byte, d *draft, finishReason string) []byte {
	dst = d.closeChoice(dst, finishReason)
	return append(dst, "]}\n\n"...)
}

func (w *streamWriter) Heartbeat(dst []byte) []byte {
	dst = w.openChunk(dst, w.choice(0))
	return append(dst, "},\"finish_reason\":null}]}\n\n"...)
}

func (w *streamWriter) Close(dst []byte, end dialect.End) []byte {
	for i, stop := range end.Stops() {
		d := w.choice(i)
		dst = w.openChunk(dst, d)
		dst = closeChunk(dst, d, finishReasons[stop.Reason])
	}
	if w.wantsUsage {
		dst = append(dst, "data: "...)
		dst = w.appendHead(dst)
		dst = append(dst, ']')
		dst = appendUsage(dst, end.Usage)
		dst = append(dst, "}\n\n"...)
	}
	return append(dst, "data: [DONE]\n\n"...)
}

// Fail sends no [DONE], which a lax client would take for success.
func (w *streamWriter) Fail(dst []byte, e *dialect.Error) []byte {
	dst = append(dst, "data: "...)
	dst = appendError(dst, e)
	return append(dst, "\n\n"...)
}
