package chat

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// wholeWriter folds events into one completion.
type wholeWriter struct{ answer }

func (w *wholeWriter) Event(dst []byte, e *dialect.Event) []byte {
	switch d := w.choice(e.Choice); e.Kind {
	case dialect.TextDelta:
		d.content = append(d.content, e.Text...)
	case dialect.RefusalDelta:
		d.refusal = append(d.refusal, e.Text...)
	case dialect.ReasoningDelta:
		d.reasoning, d.reasoningName = append(d.reasoning, e.Text...), append(d.reasoningName[:0], e.Name...)
	case dialect.CallStart:
		d.calls = w.appendCall(append(span.AppendComma(d.calls), '{'), e)
	case dialect.ArgumentsDelta:
		d.calls = append(d.calls, e.Text...)
	case dialect.CallEnd:
		d.calls = append(d.callFields.drain(append(d.calls, `"}`...)), '}')
	default:
		w.keepField(e)
	}
	return dst
}

func (w *wholeWriter) Heartbeat(dst []byte) []byte { return append(dst, '\n') }

func (w *wholeWriter) Close(dst []byte, end dialect.End) []byte {
	dst = w.appendHead(dst)
	for i, stop := range stops(end) {
		d := w.choice(i)
		d.fields.add(span.Text("logprobs"), span.Value{}, false) // null unless it came
		dst = d.appendMessage(span.AppendInt(span.AppendComma(dst), `{"index":`, d.index))
		dst = d.closeChoice(dst, finishReasons[stop.Reason])
	}
	return append(appendUsage(append(dst, ']'), end.Usage), '}')
}

func (d *draft) appendMessage(dst []byte) []byte {
	dst = append(dst, `,"message":{"role":"assistant","content":`...)
	if d.content == nil && (d.calls != nil || d.refusal != nil) {
		dst = append(dst, "null"...)
	} else {
		dst = span.AppendText(dst, "", d.content)
	}
	if d.refusal == nil {
		dst = append(dst, `,"refusal":null`...)
	} else {
		dst = span.AppendText(dst, `,"refusal":`, d.refusal)
	}
	if d.reasoning != nil {
		dst = span.AppendText(span.AppendText(dst, ",", d.reasoningName), ":", d.reasoning)
	}
	if d.calls != nil {
		dst = append(span.AppendRaw(dst, `,"tool_calls":[`, d.calls), ']')
	}
	return dst
}

func (w *wholeWriter) Fail(dst []byte, e *dialect.Error) []byte { return appendError(dst, e) }
