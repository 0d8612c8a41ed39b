package dialect

import (
	"slices"

	"launchpad/internal/dialect/span"
)

// AppendURL appends an image, a link or a PDF as a JSON string that holds a URL.
func (p *Part) AppendURL(dst []byte) []byte {
	dst = append(dst, '"')
	switch p.Kind {
	case PDFPart:
		dst = append(dst, "data:application/pdf;base64,"...)
	case ImagePart:
		dst = append(dst, "data:"...)
		dst = append(dst, p.Type...)
		dst = append(dst, ";base64,"...)
	default:
	}
	dst = append(dst, p.Text...)
	return append(dst, '"')
}

// Has reports whether some message has a part of that kind.
func (r *Request) Has(kind PartKind) bool {
	for i := range r.Messages {
		for j := range r.Messages[i].Parts {
			if r.Messages[i].Parts[j].Kind == kind {
				return true
			}
		}
	}
	return false
}

// ForProvider returns a copy of r, down to its parts and calls, in which the
// tools that have been loaded are listed, since a provider's model can call no other.
func (r *Request) ForProvider() *Request {
	c := *r
	c.Messages = slices.Clone(r.Messages)
	c.Tools = make([]*Tool, 0, len(r.Tools))
	c.LoadsTools = false
	for _, t := range r.Tools {
		if !t.Deferred {
			c.Tools = append(c.Tools, t)
		}
	}
	var listed map[string]bool // It is made when the first loaded tool is met.
	for i := range c.Messages {
		m := &c.Messages[i]
		m.Parts = slices.Clone(m.Parts)
		m.Calls = slices.Clone(m.Calls)
		for j, p := range m.Parts {
			if p.Kind != ToolPart {
				continue
			}
			if listed == nil {
				listed = namesOf(c.Tools)
			}
			if !listed[string(p.Tool.Name)] {
				listed[string(p.Tool.Name)] = true
				loaded := *p.Tool
				loaded.Deferred = false
				c.Tools = append(c.Tools, &loaded)
			}
			m.Parts[j] = ToolNote(p.Tool.Name, true)
		}
	}
	return &c
}

func namesOf(tools []*Tool) map[string]bool {
	names := make(map[string]bool, len(tools))
	for _, t := range tools {
		names[string(t.Name)] = true
	}
	return names
}

// ToolNote tells the model whether it can call a tool from this point on.
func ToolNote(name span.Text, available bool) Part {
	state := " is not available."
	if available {
		state = " is available."
	}
	return Part{Text: slices.Concat(span.Text("The tool "), name, span.Text(state))}
}

// RenameCalls gives a copy from ForProvider the ids of HistoryIDs.
func (r *Request) RenameCalls() {
	var ids HistoryIDs
	for i := range r.Messages {
		m := &r.Messages[i]
		if m.Role == ToolResult {
			m.CallID = ids.Result(m.CallID)
		}
		for j := range m.Calls {
			m.Calls[j].ID = ids.Call(m.Calls[j].ID)
		}
	}
}

// KeepFields returns those of some ChatFields whose names keep accepts. It copies
// them only when one that is dropped comes before one that is kept.
func KeepFields(fields []byte, keep func(name string) bool) (kept []byte) {
	seen := 0
	for name, member := range span.SplitMembers(fields) {
		seen += len(member)
		switch {
		case !keep(string(name.Keyword())):
		case len(kept)+len(member) == seen:
			kept = fields[:seen:seen]
		default:
			kept = append(kept, member...)
		}
	}
	return kept
}
