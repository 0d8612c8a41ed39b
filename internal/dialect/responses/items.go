package responses

import (
	"fmt"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
	"launchpad/internal/dialect/sse"
)

// form is how one kind of output item is written.
type form struct {
	idPrefix, kind string
	// Its text is the member field of its part, or of the item if it has no part.
	field string
	// list opens the list that holds the part, and part opens the part.
	list, part, partIndex string
	// The names of its events. Each may be empty.
	partAdded, partDone, delta, done string
	extra                            string // more members of delta and done
}

var (
	textForm = &form{
		idPrefix: "msg", kind: "message", field: `,"text":`,
		list: `,"role":"assistant","content":[`, part: `{"type":"output_text","annotations":[],"logprobs":[]`, partIndex: `,"content_index":0`,
		partAdded: "response.content_part.added", partDone: "response.content_part.done",
		delta: "response.output_text.delta", done: "response.output_text.done", extra: `,"logprobs":[]`,
	}
	refusalForm = &form{
		idPrefix: "msg", kind: "message", field: `,"refusal":`,
		list: textForm.list, part: `{"type":"refusal"`, partIndex: textForm.partIndex,
		partAdded: textForm.partAdded, partDone: textForm.partDone,
		delta: "response.refusal.delta", done: "response.refusal.done",
	}
	// Reasoning goes out as a summary, which is what Codex shows and sends back.
	reasoningForm = &form{
		idPrefix: "rs", kind: "reasoning", field: `,"text":`,
		list: `,"summary":[`, part: `{"type":"summary_text"`, partIndex: `,"summary_index":0`,
		partAdded: "response.reasoning_summary_part.added", partDone: "response.reasoning_summary_part.done",
		delta: "response.reasoning_summary_text.delta", done: "response.reasoning_summary_text.done",
	}
	functionForm = &form{
		idPrefix: "fc", kind: "function_call", field: `,"arguments":`,
		delta: "response.function_call_arguments.delta", done: "response.function_call_arguments.done",
	}
	customForm = &form{
		idPrefix: "ctc", kind: "custom_tool_call", field: `,"input":`,
		delta: "response.custom_tool_call_input.delta", done: "response.custom_tool_call_input.done",
	}
	searchForm = &form{idPrefix: "tsc", kind: "tool_search_call"}

	textForms = [...]*form{
		dialect.TextDelta: textForm, dialect.RefusalDelta: refusalForm, dialect.ReasoningDelta: reasoningForm,
		dialect.Seal: reasoningForm,
	}
)

// item is the output item that is being written.
type item struct {
	*form
	head  []byte    // its fixed members
	place []byte    // the members by which an event names it
	seal  span.Text // a reasoning item's encrypted_content
	text  []byte    // a Text, but for a search, whose arguments are JSON
}

func (w *writer) Event(dst []byte, e *dialect.Event) []byte {
	if !e.IsContent() && e.Kind != dialect.Seal || e.Choice > 0 {
		return dst
	}
	switch e.Kind {
	case dialect.CallStart:
		return w.openCall(dst, e)
	case dialect.ArgumentsDelta:
		if w.open.form != functionForm {
			return dst
		}
	case dialect.CallEnd:
		return w.endCall(dst, e)
	default:
		if f := textForms[e.Kind]; w.open == nil || w.open.form != f {
			dst = w.openItem(dst, f, nil)
		}
	}
	if e.Kind == dialect.Seal {
		w.open.seal = append(span.Text(dialect.Minted), e.Sealing()...)
		return w.closeItem(dst, "completed")
	}
	return w.delta(dst, e.Text)
}

func (w *writer) itemEvent(dst []byte, name string) []byte {
	return append(w.event(dst, name), w.open.place...)
}

func (w *writer) delta(dst []byte, text span.Text) []byte {
	w.open.text = append(w.open.text, text...)
	return sse.Close(append(span.AppendText(w.itemEvent(dst, w.open.delta), `,"delta":`, text), w.open.extra...))
}

func (w *writer) openItem(dst []byte, f *form, members []byte) []byte {
	dst = w.closeItem(w.start(dst), "completed")
	id := fmt.Appendf(nil, "%s_%s_%d", f.idPrefix, []byte(w.id), w.index)
	w.open = &item{
		form:  f,
		head:  fmt.Appendf(nil, `{"id":"%s","type":"%s"%s`, id, f.kind, members),
		place: fmt.Appendf(nil, `,"item_id":"%s","output_index":%d%s`, id, w.index, f.partIndex),
	}
	dst = span.AppendInt(w.event(dst, "response.output_item.added"), `,"output_index":`, w.index)
	dst = sse.Close(w.open.append(append(dst, `,"item":`...), "in_progress"))
	return w.partEvent(dst, f.partAdded)
}

func (w *writer) partEvent(dst []byte, name string) []byte {
	if name == "" {
		return dst
	}
	return sse.Close(w.open.appendPart(append(w.itemEvent(dst, name), `,"part":`...)))
}

func (w *writer) closeItem(dst []byte, status string) []byte {
	it := w.open
	if it == nil {
		return dst
	}
	if it.done != "" {
		dst = sse.Close(append(span.AppendText(w.itemEvent(dst, it.done), it.field, it.text), it.extra...))
	}
	dst = span.AppendInt(w.event(w.partEvent(dst, it.partDone), "response.output_item.done"), `,"output_index":`, w.index)
	w.output, w.open = it.append(span.AppendComma(w.output), status), nil
	w.index++
	return sse.Close(it.append(append(dst, `,"item":`...), status))
}

func (it *item) append(dst []byte, status string) []byte {
	dst = span.AppendText(append(dst, it.head...), `,"status":`, span.Text(status))
	if it.seal != nil {
		dst = span.AppendText(dst, `,"encrypted_content":`, it.seal)
	} else if it.form == reasoningForm {
		dst = append(dst, `,"encrypted_content":null`...)
	}
	switch {
	case it.form == searchForm && len(it.text) == 0:
		return append(dst, `,"arguments":{}}`...)
	case it.form == searchForm:
		return append(span.AppendRaw(dst, `,"arguments":`, it.text), '}')
	case it.part == "":
		return append(span.AppendText(dst, it.field, it.text), '}')
	case len(it.text) == 0:
		return append(append(dst, it.list...), "]}"...)
	}
	return append(it.appendPart(append(dst, it.list...)), "]}"...)
}

func (it *item) appendPart(dst []byte) []byte {
	return append(span.AppendText(append(dst, it.part...), it.field, it.text), '}')
}
