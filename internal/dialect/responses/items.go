package responses

import (
	"fmt"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
	"launchpad/internal/dialect/sse"
)

// item is the output item that is being written.
type item struct {
	*form
	// head opens the item, with the members that never change.
	head []byte
	// reference is the members by which an event names the item.
	reference []byte
	// seal is a reasoning item's encrypted_content.
	seal span.Text
	// text is a span.Text, except that a search's arguments are JSON.
	text []byte
}

func (w *writer) Event(dst []byte, e *dialect.Event) []byte {
	if e.Choice > 0 {
		return dst
	}
	switch e.Kind {
	case dialect.TextDelta, dialect.RefusalDelta, dialect.ReasoningDelta:
		dst = w.ensureItem(dst, textForms[e.Kind])
		return w.addText(dst, e.Text)
	case dialect.Seal:
		dst = w.ensureItem(dst, textForms[e.Kind])
		w.open.seal = slices.Concat(span.Text(dialect.Minted), e.Sealing())
		return w.closeItem(dst, "completed")
	case dialect.CallStart:
		return w.openCall(dst, e)
	case dialect.ArgumentsDelta:
		if w.open.form != functionForm { // The other calls are written when they end.
			return dst
		}
		return w.addText(dst, e.Text)
	case dialect.CallEnd:
		return w.endCall(dst, e)
	default:
		return dst
	}
}

// ensureItem opens an item of that form, unless one is open.
func (w *writer) ensureItem(dst []byte, f *form) []byte {
	if w.open != nil && w.open.form == f {
		return dst
	}
	return w.openItem(dst, f, nil)
}

// openItem closes the open item, and opens another that has some members of its own.
func (w *writer) openItem(dst []byte, f *form, members []byte) []byte {
	dst = w.start(dst)
	dst = w.closeItem(dst, "completed")
	id := fmt.Appendf(nil, "%s_%s_%d", f.idPrefix, []byte(w.id), w.index)
	w.open = &item{
		form:      f,
		head:      fmt.Appendf(nil, `{"id":"%s","type":"%s"%s`, id, f.kind, members),
		reference: fmt.Appendf(nil, `,"item_id":"%s","output_index":%d%s`, id, w.index, f.partIndex),
	}
	dst = w.appendItemEvent(dst, "response.output_item.added", "in_progress")
	return w.appendPartEvent(dst, f.partAddedEvent)
}

func (w *writer) addText(dst []byte, text span.Text) []byte {
	w.open.text = append(w.open.text, text...)
	return w.appendTextEvent(dst, w.open.deltaEvent, `,"delta":`, text)
}

// closeItem adds the open item to the output, if there is one.
func (w *writer) closeItem(dst []byte, status string) []byte {
	it := w.open
	if it == nil {
		return dst
	}
	dst = w.appendTextEvent(dst, it.doneEvent, it.textMember, it.text)
	dst = w.appendPartEvent(dst, it.partDoneEvent)
	dst = w.appendItemEvent(dst, "response.output_item.done", status)
	w.output = it.append(span.AppendComma(w.output), status)
	w.skipItem()
	return dst
}

// skipItem moves on from the open item.
func (w *writer) skipItem() {
	w.open = nil
	w.index++
}

// The next three append an event about the open item. They append nothing if
// the client does not stream, or if the item has no such event.

func (w *writer) appendItemEvent(dst []byte, name, status string) []byte {
	if !w.streams {
		return dst
	}
	dst = w.openEvent(dst, name)
	dst = span.AppendInt(dst, `,"output_index":`, w.index)
	dst = append(dst, `,"item":`...)
	return sse.Close(w.open.append(dst, status))
}

func (w *writer) appendPartEvent(dst []byte, name string) []byte {
	if !w.streams || name == "" {
		return dst
	}
	dst = w.openEvent(dst, name)
	dst = append(dst, w.open.reference...)
	dst = append(dst, `,"part":`...)
	return sse.Close(w.open.appendPart(dst))
}

func (w *writer) appendTextEvent(dst []byte, name, member string, text span.Text) []byte {
	if !w.streams || name == "" {
		return dst
	}
	dst = w.openEvent(dst, name)
	dst = append(dst, w.open.reference...)
	dst = span.AppendText(dst, member, text)
	dst = append(dst, w.open.extraMembers...)
	return sse.Close(dst)
}

func (it *item) append(dst []byte, status string) []byte {
	dst = append(dst, it.head...)
	dst = span.AppendText(dst, `,"status":`, span.Text(status))
	if it.seal != nil {
		dst = span.AppendText(dst, `,"encrypted_content":`, it.seal)
	} else if it.form == reasoningForm {
		dst = append(dst, `,"encrypted_content":null`...)
	}
	switch {
	case it.form == searchForm && len(it.text) == 0:
		dst = append(dst, `,"arguments":{}`...)
	case it.form == searchForm:
		dst = span.AppendRaw(dst, `,"arguments":`, it.text)
	case it.openPart == "":
		dst = span.AppendText(dst, it.textMember, it.text)
	default:
		dst = append(dst, it.openList...)
		if len(it.text) > 0 {
			dst = it.appendPart(dst)
		}
		dst = append(dst, ']')
	}
	return append(dst, '}')
}

func (it *item) appendPart(dst []byte) []byte {
	dst = append(dst, it.openPart...)
	dst = span.AppendText(dst, it.textMember, it.text)
	return append(dst, '}')
}
