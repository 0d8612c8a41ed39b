package dialect

import "launchpad/internal/dialect/span"

// These bound the JSON that any dialect writes around one of each.
const (
	requestFrame = 2048
	messageFrame = 96
	partFrame    = 112
	callFrame    = 192 // It allows for a new id and a signature.
	toolFrame    = 160
)

// Footprint estimates the memory that r takes beyond its body. A translation takes SentBytes more, while it is sent.
func (r *Request) Footprint() int {
	fittedSchemas := 2 * min(r.ToolBytes, MaxFittedSchemas) // They are fitted once to be checked, and once to be sent.
	return r.growth + r.pieces*pieceCost + fittedSchemas
}

// measure sets the sizes and counts of a request that has been read.
func (r *Request) measure() {
	r.SentBytes = requestFrame + len(r.ChatFields) + len(r.TemplateFields) + len(r.Stop) +
		len(r.Format.Name) + len(r.Format.Description) + len(r.Format.Schema.Raw)
	for _, t := range r.Tools {
		if !t.Deferred {
			r.ToolBytes += t.size()
			r.SentBytes += toolFrame + t.size()
		}
	}
	for i := range r.Messages {
		r.measureMessage(&r.Messages[i])
	}
	if r.Native {
		const renamedID = 40
		r.SentBytes = max(r.SentBytes, requestFrame+len(r.Body)+r.pieces*renamedID)
	}
}

func (r *Request) measureMessage(m *Message) {
	r.SentBytes += messageFrame + len(m.CallID) + len(m.ChatFields)
	for i := range m.Parts {
		r.measurePart(&m.Parts[i])
	}
	for _, text := range m.Reasoning {
		r.SentBytes += 2 * (len(text) + len(`\n\n`)) // It may go under both of its names.
	}
	for _, s := range m.Sealed {
		r.SentBytes += partFrame + len(s.Data)
	}
	for _, c := range m.Calls {
		r.SentBytes += callFrame + len(c.ID) + len(c.Name) + span.EscapedLen(c.Input) + len(c.ChatFields)
	}
}

func (r *Request) measurePart(p *Part) {
	r.SentBytes += partFrame + len(p.Text) + len(p.Type) + len(p.Detail)
	if p.Marker != nil {
		r.SentBytes += len(p.Marker.Field) + len(p.Marker.Raw)
	}
	switch p.Kind {
	case ToolPart:
		t := p.Tool
		r.ToolBytes += t.size()
		r.SentBytes += toolFrame + 2*len(t.Name) + span.EscapedLen(t.Description) + span.EscapedLen(t.Schema.Raw)
	case ImagePart, LinkPart:
		r.Images++
		r.MediaBytes += len(p.Text)
	default:
	}
}

// size returns the length of the tool's definition as an engine is sent it.
func (t *Tool) size() int {
	const frame = len(`{"type":"function","function":{"name":"","description":"","parameters":}},`)
	return frame + len(t.Name) + len(t.Description) + len(t.Schema.Raw)
}
