package responses

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// openCall gives a flattened tool its own kind, name and namespace back.
func (w *writer) openCall(dst []byte, e *dialect.Event) []byte {
	members, name := span.AppendText(nil, `,"call_id":`, w.ids.Next(e.ID)), e.Name
	origin, known := w.origins[e.Name.String()]
	if origin.Type == searchTool {
		return w.openItem(dst, searchForm, append(members, `,"execution":"client"`...))
	}
	if known {
		name = span.Escape(origin.Name)
	}
	if members = span.AppendText(members, `,"name":`, name); origin.Namespace != "" {
		members = span.AppendText(members, `,"namespace":`, span.Escape(origin.Namespace))
	}
	if origin.Type == "custom" {
		return w.openItem(dst, customForm, members)
	}
	return w.openItem(dst, functionForm, members)
}

// endCall never marks a cut call done, since Codex runs every call that is.
func (w *writer) endCall(dst []byte, e *dialect.Event) []byte {
	switch {
	case e.State == dialect.CallCut:
		w.open = nil
		w.index++
	case w.open.form == customForm:
		dst = w.delta(dst, unwrap(e.Arguments))
	case w.open.form == searchForm && e.State == dialect.CallComplete:
		w.open.text = span.AppendLine(nil, e.Arguments)
	case w.open.form == searchForm:
		w.open.text = dialect.AppendMalformed(nil, e.Arguments)
	}
	return w.closeItem(dst, "completed")
}

// unwrap returns a custom tool's input. Arguments of another shape go as they are, for the tool to judge.
func unwrap(arguments []byte) span.Text {
	object, _ := new(span.Doc).Parse(arguments)
	if input := object.Get(customInput); input.Kind() == span.String {
		return input.Text()
	}
	return span.AppendEscaped(nil, arguments)
}
