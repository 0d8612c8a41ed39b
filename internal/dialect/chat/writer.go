package chat

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// NewWriter implements dialect.Codec.
func (Codec) NewWriter(req *dialect.Request, head dialect.Head) dialect.Writer {
	object := "chat.completion"
	if req.Stream {
		object = "chat.completion.chunk"
	}
	a := answer{ids: dialect.NewCallIDs(req, head)}
	a.head = span.AppendText(nil, `{"id":`, span.Escape("chatcmpl-"+head.ID))
	a.head = span.AppendText(a.head, `,"object":`, span.Text(object))
	a.head = span.AppendText(a.head, `,"model":`, span.Escape(head.Model))
	a.head = span.AppendInt(a.head, `,"created":`, head.Created)
	if req.Stream {
		return &streamWriter{answer: a, wantsUsage: req.WantsUsage}
	}
	return &wholeWriter{answer: a}
}

// answer is what the two writers share.
type answer struct {
	// head opens the answer, or each chunk, with the members that never change.
	head []byte
	ids  dialect.CallIDs
	// fields are the answer's members that we do not know.
	fields  fold
	choices []*draft
}

// draft is one choice as the client is given it.
type draft struct {
	index int64
	// These hold the members that we do not know and have not yet written.
	fields, messageFields, callFields fold

	// These are for a stream.
	sentRole   bool
	callsEnded int64

	// These are for an answer that is not streamed.
	content, refusal, reasoning, reasoningName span.Text
	calls                                      []byte
}

// choice returns the draft with that index, and begins it and those before it if need be.
func (a *answer) choice(index int) *draft {
	for len(a.choices) <= index {
		a.choices = append(a.choices, &draft{index: int64(len(a.choices))})
	}
	return a.choices[index]
}

// keepField holds a member that we do not know until its object is next written.
func (a *answer) keepField(e *dialect.Event) {
	d := a.choice(e.Choice)
	switch e.Kind {
	case dialect.AnswerField:
		a.fields.add(e.Name, e.Value, replaceArray) // Engines repeat these arrays whole.
	case dialect.ChoiceField:
		d.fields.add(e.Name, e.Value, joinArrays)
	case dialect.MessageField:
		d.messageFields.add(e.Name, e.Value, joinArraysAndStrings)
	case dialect.CallField:
		d.callFields.add(e.Name, e.Value, joinArrays)
	default:
	}
}

// appendHead opens an answer or a chunk, up to its first choice.
func (a *answer) appendHead(dst []byte) []byte {
	// Short fields are repeated in every chunk, as engines do. Long ones are sent once each time that they come.
	const longestRepeated = 1 << 10
	dst = append(dst, a.head...)
	before := len(dst)
	dst = a.fields.appendMembers(dst)
	if len(dst)-before > longestRepeated {
		a.fields.clear()
	}
	return append(dst, `,"choices":[`...)
}

// openCall appends a call's members, up to the inside of its arguments.
func (a *answer) openCall(dst []byte, e *dialect.Event) []byte {
	dst = span.AppendText(dst, `"id":`, a.ids.Next(e.ID))
	dst = span.AppendText(dst, `,"type":"function","function":{"name":`, e.Name)
	return append(dst, `,"arguments":"`...)
}

// closeChoice ends a choice whose message is open. finishReason is JSON.
func (d *draft) closeChoice(dst []byte, finishReason string) []byte {
	dst = d.messageFields.drain(dst)
	dst = append(dst, '}')
	dst = d.fields.drain(dst)
	dst = append(dst, `,"finish_reason":`...)
	dst = append(dst, finishReason...)
	return append(dst, '}')
}

var finishReasons = [...]string{
	dialect.Finished:    `"stop"`,
	dialect.CalledTools: `"tool_calls"`,
	dialect.HitCap:      `"length"`,
	dialect.Filtered:    `"content_filter"`,
}
