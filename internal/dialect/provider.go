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
		dst = append(append(append(dst, "data:"...), p.Type...), ";base64,"...)
	default:
	}
	return append(append(dst, p.Text...), '"')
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
	c, listed := *r, map[string]bool{}
	c.Messages, c.Tools, c.LoadsTools = slices.Clone(r.Messages), nil, false
	list := func(t Tool) {
		if !listed[string(t.Name)] {
			t.Deferred = false
			listed[string(t.Name)], c.Tools = true, append(c.Tools, &t)
		}
	}
	for _, t := range r.Tools {
		if !t.Deferred {
			list(*t)
		}
	}
	for i := range c.Messages {
		m := &c.Messages[i]
		m.Parts, m.Calls = slices.Clone(m.Parts), slices.Clone(m.Calls)
		for j, p := range m.Parts {
			if p.Kind == ToolPart {
				list(*p.Tool)
				m.Parts[j] = Part{Text: slices.Concat([]byte("The tool "), p.Tool.Name, []byte(" is available."))}
			}
		}
	}
	return &c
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

// KeepFields returns those of some ChatFields whose names keep accepts.
func KeepFields(fields []byte, keep func(name string) bool) (kept []byte) {
	if len(fields) == 0 {
		return nil
	}
	object, _ := new(span.Doc).Parse(slices.Concat([]byte("{"), fields[1:], []byte("}")))
	for key, value := range object.Members() {
		if keep(key.String()) {
			kept = span.AppendRaw(span.AppendRaw(kept, ",", key.Raw()), ":", value.Raw())
		}
	}
	return kept
}
