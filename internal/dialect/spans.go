package dialect

import (
	"iter"

	"launchpad/internal/dialect/span"
)

// Place is where a Span stands in its conversation.
type Place struct {
	Role Role
	// Message numbers the messages from 1, as the client sent them. A system
	// prompt comes first, and each tool result has a number of its own.
	Message int
	// Quoted is true within a document, a search result or another agent's message.
	Quoted bool
}

// A Span is a text, an image or a PDF in a request's body, which an Edit can replace.
type Span struct {
	Place
	// Part holds the content. Its Kind is TextPart, ImagePart, LinkPart or PDFPart.
	Part

	request    *Request
	start, end int // offsets in request.Body
}

// Is reports whether s and other are the same span of the same request.
func (s Span) Is(other Span) bool { return s.request == other.request && s.start == other.start }

// location is a Span in little memory. It covers a text's inside, or the whole block of any other kind.
type location struct {
	Place
	start, end uint32
	media      *Part // nil for a text
}

// Spans yields the content of the conversation's messages and tool results, in
// the order in which the client sent them, after the system prompt. Reasoning,
// tools, calls and text files in base64 have no spans.
func (r *Request) Spans() iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for _, l := range r.locations {
			s := Span{Place: l.Place, request: r, start: int(l.start), end: int(l.end)}
			if l.media != nil {
				s.Part = *l.media
			} else {
				s.Text = r.Body[l.start:l.end:l.end]
			}
			if !yield(s) {
				return
			}
		}
	}
}

// AnsweredAfter reports whether the assistant has had a turn since a span's message.
func (r *Request) AnsweredAfter(s Span) bool {
	return r.lastAnswer > 0 && s.start <= int(r.locations[r.lastAnswer-1].start)
}

// BeginMessage gives the spans that follow to a new message.
func (r *Reading) BeginMessage(role Role) {
	r.messagesBegun++
	r.Place = Place{Role: role, Message: r.messagesBegun}
}

// TextPart returns the string v as a part, and notes its span. v may be absent.
func (r *Reading) TextPart(v span.Value) Part {
	if v.Kind() == span.String {
		start, end := v.Range()
		r.locate(start+1, end-1, nil)
	}
	return Part{Text: v.Text()}
}

// MediaPart returns p, which was read from block. It notes the span of an image or a PDF.
func (r *Reading) MediaPart(block span.Value, p Part) Part {
	if p.Kind == ImagePart || p.Kind == LinkPart || p.Kind == PDFPart {
		media := p
		media.Marker = MarkerOf(block)
		start, end := block.Range()
		r.locate(start, end, &media)
	}
	return p
}

func (r *Reading) locate(start, end int, media *Part) {
	r.locations = append(r.locations, location{r.Place, uint32(start - r.origin), uint32(end - r.origin), media})
}
