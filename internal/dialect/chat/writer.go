package chat

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// NewWriter implements dialect.Codec.
func (Codec) NewWriter(req *dialect.Request, head dialect.Head) dialect.Writer {
	object := `,"object":"chat.completion","model":`
	if req.Stream {
		object = `,"object":"chat.completion.chunk","model":`
	}
	a := answer{ids: dialect.NewCallIDs(req, head)}
	a.head = span.AppendText(nil, `{"id":`, span.Escape("chatcmpl-"+head.ID))
	a.head = span.AppendInt(span.AppendText(a.head, object, span.Escape(head.Model)), `,"created":`, head.Created)
	if req.Stream {
		return &streamWriter{answer: a, wantsUsage: req.WantsUsage}
	}
	return &wholeWriter{a}
}

// answer is what the two writers share.
type answer struct {
	head    []byte
	ids     dialect.CallIDs
	fields  folded
	choices []*draft
}

// draft is one choice as the client is given it.
type draft struct {
	index                             int64
	fields, messageFields, callFields folded // not yet written

	greeted bool  // streamed: the role has been sent
	ended   int64 // streamed: how many calls have ended

	content, refusal, reasoning, reasoningName span.Text // not streamed
	calls                                      []byte    // not streamed
}

func (a *answer) choice(index int) *draft {
	for len(a.choices) <= index {
		a.choices = append(a.choices, &draft{index: int64(len(a.choices))})
	}
	return a.choices[index]
}

func (a *answer) keepField(e *dialect.Event) {
	switch d := a.choice(e.Choice); e.Kind {
	case dialect.AnswerField:
		if e.Value.Kind() == span.Array { // engines repeat these whole
			a.fields.member(e.Name).kind = span.Null
		}
		a.fields.add(e.Name, e.Value, false)
	case dialect.ChoiceField:
		d.fields.add(e.Name, e.Value, false)
	case dialect.MessageField:
		d.messageFields.add(e.Name, e.Value, true)
	case dialect.CallField:
		d.callFields.add(e.Name, e.Value, false)
	default:
	}
}

// appendHead opens an answer or a chunk, up to its first choice.
func (a *answer) appendHead(dst []byte) []byte {
	return append(a.fields.appendMembers(append(dst, a.head...)), `,"choices":[`...)
}

// appendCall opens a call, up to the inside of its arguments.
func (a *answer) appendCall(dst []byte, e *dialect.Event) []byte {
	dst = span.AppendText(dst, `"id":`, a.ids.Next(e.ID))
	return append(span.AppendText(dst, `,"type":"function","function":{"name":`, e.Name), `,"arguments":"`...)
}

// closeChoice ends a choice whose message is open. finish is JSON.
func (d *draft) closeChoice(dst []byte, finish string) []byte {
	dst = d.fields.drain(append(d.messageFields.drain(dst), '}'))
	return append(append(append(dst, `,"finish_reason":`...), finish...), '}')
}

var finishReasons = [...]string{
	dialect.Finished: `"stop"`, dialect.CalledTools: `"tool_calls"`, dialect.HitCap: `"length"`, dialect.Filtered: `"content_filter"`,
}

func stops(end dialect.End) []dialect.Stop { return append([]dialect.Stop{end.Stop}, end.Others...) }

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
	if e.Kind == dialect.CallEnd && len(d.callFields.members) == 0 {
		d.ended++
		return dst
	}
	switch dst = span.AppendComma(w.openChunk(dst, d)); e.Kind {
	case dialect.TextDelta:
		dst = span.AppendText(dst, `"content":`, e.Text)
	case dialect.RefusalDelta:
		dst = span.AppendText(dst, `"refusal":`, e.Text)
	case dialect.ReasoningDelta:
		dst = span.AppendText(span.AppendText(dst, "", e.Name), ":", e.Text)
	default:
		dst = append(w.appendCallDelta(span.AppendInt(dst, `"tool_calls":[{"index":`, d.ended), d, e), "}]"...)
	}
	return closeChunk(dst, d, "null")
}

func (w *streamWriter) appendCallDelta(dst []byte, d *draft, e *dialect.Event) []byte {
	switch e.Kind {
	case dialect.CallStart:
		return append(w.appendCall(append(dst, ','), e), `"}`...)
	case dialect.CallEnd:
		d.ended++
		dst = d.callFields.drain(dst)
	default:
	}
	return append(span.AppendText(dst, `,"function":{"arguments":`, e.Text), '}')
}

func (w *streamWriter) openChunk(dst []byte, d *draft) []byte {
	dst = append(span.AppendInt(w.appendHead(append(dst, "data: "...)), `{"index":`, d.index), `,"delta":{`...)
	if !d.greeted {
		d.greeted, dst = true, append(dst, `"role":"assistant"`...)
	}
	return dst
}

func closeChunk(dst []byte, d *draft, finish string) []byte {
	return append(d.closeChoice(dst, finish), "]}\n\n"...)
}

func (w *streamWriter) Heartbeat(dst []byte) []byte {
	return append(w.openChunk(dst, w.choice(0)), "},\"finish_reason\":null}]}\n\n"...)
}

func (w *streamWriter) Close(dst []byte, end dialect.End) []byte {
	for i, stop := range stops(end) {
		d := w.choice(i)
		dst = closeChunk(w.openChunk(dst, d), d, finishReasons[stop.Reason])
	}
	if w.wantsUsage {
		dst = append(w.appendHead(append(dst, "data: "...)), ']')
		dst = append(appendUsage(dst, end.Usage), "}\n\n"...)
	}
	return append(dst, "data: [DONE]\n\n"...)
}

// Fail sends no [DONE], which a lax client would take for success.
func (w *streamWriter) Fail(dst []byte, e *dialect.Error) []byte {
	return append(appendError(append(dst, "data: "...), e), "\n\n"...)
}
