package responses

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// openCall gives a flattened tool its own kind, name and namespace back.
func (w *writer) openCall(dst []byte, e *dialect.Event) []byte {
	members := span.AppendText(nil, `,"call_id":`, w.ids.Next(e.ID))
	origin, known := w.origins[e.Name.String()]
	if origin.Type == searchTool {
		return w.openItem(dst, searchForm, append(members, `,"execution":"client"`...))
	}
	name := e.Name
	if known {
		name = span.Escape(origin.Name)
	}
	members = span.AppendText(members, `,"name":`, name)
	if origin.Namespace != "" {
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
		w.skipItem()
		return dst
	case w.open.form == customForm:
		dst = w.addText(dst, customInputOf(e.Arguments))
	case w.open.form == searchForm && e.State == dialect.CallComplete:
		w.open.text = span.AppendLine(nil, e.Arguments)
	case w.open.form == searchForm:
		w.open.text = dialect.AppendMalformed(nil, e.Arguments)
	}
	return w.closeItem(dst, "completed")
}

// customInputOf returns a custom tool's input. Arguments of another shape go as they are, for the tool to judge.
func customInputOf(arguments []byte) span.Text {
	if input := span.Outline(arguments, 1).Get(customInput); input.Kind() == span.String {
		return input.Text()
	}
	return span.EscapeBytes(arguments)
}
