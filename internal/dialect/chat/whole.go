package chat

import (
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// wholeWriter folds events into one completion.
type wholeWriter struct{ answer }

func (w *wholeWriter) Event(dst []byte, e *dialect.Event) []byte {
	d := w.choice(e.Choice)
	switch e.Kind {
	case dialect.TextDelta:
		d.content = append(d.content, e.Text...)
	case dialect.RefusalDelta:
		d.refusal = append(d.refusal, e.Text...)
	case dialect.ReasoningDelta:
		d.reasoning = append(d.reasoning, e.Text...)
		d.reasoningName = append(d.reasoningName[:0], e.Name...)
	case dialect.CallStart:
		d.calls = append(span.AppendComma(d.calls), '{')
		d.calls = w.openCall(d.calls, e)
	case dialect.ArgumentsDelta:
		d.calls = append(d.calls, e.Text...)
	case dialect.CallEnd:
		d.calls = append(d.calls, `"}`...)
		d.calls = d.callFields.drain(d.calls)
		d.calls = append(d.calls, '}')
	default:
		w.keepField(e)
	}
	return dst
}

func (w *wholeWriter) Heartbeat(dst []byte) []byte { return append(dst, '\n') }

func (w *wholeWriter) Close(dst []byte, end dialect.End) []byte {
	dst = slices.Grow(dst, w.size())
	dst = w.appendHead(dst)
	for i, stop := range end.Stops() {
		d := w.choice(i)
		d.fields.add(span.Text("logprobs"), span.Value{}, joinArrays) // It is null unless it came.
		dst = span.AppendInt(span.AppendComma(dst), `{"index":`, d.index)
		dst = d.openMessage(dst)
		dst = d.closeChoice(dst, finishReasons[stop.Reason])
	}
	dst = append(dst, ']')
	dst = appendUsage(dst, end.Usage)
	return append(dst, '}')
}

// size estimates the length of the completion, so that a long one is not copied as it grows.
func (w *wholeWriter) size() int {
	const frame = 256 // This covers the usage, or the JSON around one choice.
	size := frame + len(w.head) + w.fields.size()
	for _, d := range w.choices {
		size += frame + len(d.content) + len(d.refusal) + len(d.reasoning) + len(d.calls) + d.fields.size() + d.messageFields.size()
	}
	return size
}

// openMessage appends a choice's message, without its closing brace.
func (d *draft) openMessage(dst []byte) []byte {
	dst = append(dst, `,"message":{"role":"assistant"`...)
	if d.content == nil && (d.calls != nil || d.refusal != nil) {
		dst = append(dst, `,"content":null`...)
	} else {
		dst = span.AppendText(dst, `,"content":`, d.content)
	}
	if d.refusal == nil {
		dst = append(dst, `,"refusal":null`...)
	} else {
		dst = span.AppendText(dst, `,"refusal":`, d.refusal)
	}
	if d.reasoning != nil {
		dst = span.AppendText(dst, ",", d.reasoningName)
		dst = span.AppendText(dst, ":", d.reasoning)
	}
	if d.calls != nil {
		dst = span.AppendRaw(dst, `,"tool_calls":[`, d.calls)
		dst = append(dst, ']')
	}
	return dst
}

func (w *wholeWriter) Fail(dst []byte, e *dialect.Error) []byte { return appendError(dst, e) }
