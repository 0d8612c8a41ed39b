// Package prompt measures a request's prompt before a model has read it, and
// remembers each conversation's previous turn.
package prompt

import (
	"bytes"

	"launchpad/internal/dialect"
)

// These are the tokens that a prompt takes beyond its own text.
const (
	// imageAllowance is the most that a common vision model spends on one image, and imageLikely is usual.
	imageAllowance = 16_384
	imageLikely    = 1_600
	// pieceAllowance covers the role, tags or placeholder around one message, part or call, and pieceLikely is usual.
	pieceAllowance = 64
	pieceLikely    = 3
	// openingAllowance covers the cache marker and the first words of a template, which even the shortest prompt has.
	openingAllowance = 80
	// templateAllowance covers a chat template's own words. A few templates add a long
	// system prompt, so the bound has templateSlack more until a tokenizer has been asked.
	templateAllowance = 512
	templateSlack     = 1_536
)

// ratioBytes is the least text whose count gives a ratio of tokens to bytes. A shorter prompt is mostly template.
const ratioBytes = 4 << 10

// Size is what is known of a prompt's length before the model has read it.
type Size struct {
	Bytes  int64 // Bytes is the length of its text, decoded.
	Images int64

	// These four are in tokens.
	Least  int64 // Least is seldom above the truth.
	Likely int64
	High   int64 // High is seldom below the truth.
	Bound  int64 // Bound is never below the truth.

	Final   bool // Final says that no better count can be had.
	Counted bool // Counted says that the model's tokenizer gave the count.

	jsonBytes int64 // jsonBytes is the length of the text as JSON, which Bound allows for.
	pieces    int64
}

// Measure estimates a conversation's prompt from its length. A token is at least a byte,
// and agents' text runs at three to four bytes a token. The previous turn gives the real ratio.
func Measure(req *dialect.Request, previous Turn) Size {
	s := measureText(req)
	extra := s.pieces*pieceLikely + s.Images*imageLikely
	s.Least = s.Bytes * 10 / 48
	s.Likely = s.Bytes/4 + extra + 1
	s.High = s.Bytes/3 + 2*extra + openingAllowance
	if previous.Bytes > 0 && s.Images == 0 {
		s.refine(previous)
	}
	// Templates print tool schemas with spaces, and add instructions for calling them.
	tools := int64(req.ToolBytes/2 + min(req.ToolBytes*8, 2*templateAllowance))
	s.Bound = s.jsonBytes + s.pieces*pieceAllowance + tools + s.Images*imageAllowance + templateAllowance + templateSlack
	s.Likely = min(s.Likely, s.Bound)
	return s
}

// MeasurePlain estimates an input that passes through no template, and that no tokenizer route counts.
func MeasurePlain(req *dialect.Request) Size {
	s := Measure(req, Turn{})
	s.Bound = s.jsonBytes
	s.Likely = min(s.Likely, s.Bound)
	s.Final = true
	return s
}

// refine uses the previous turn's count. The added text is never taken
// for less than half of its usual tokens, since a client chooses the earlier text.
func (s *Size) refine(previous Turn) {
	added := (s.Bytes - previous.Bytes) / 4
	if previous.Bytes < ratioBytes {
		s.Likely = max(1, previous.Prompt+added)
	} else {
		s.Likely = max(s.Bytes*previous.Prompt/previous.Bytes, previous.Prompt+added/2)
	}
	s.Least = min(s.Least, s.Likely)
	s.High = s.Likely + max(s.Likely/8, added)
}

// measureText fills in the bytes, images and pieces of a prompt.
func measureText(req *dialect.Request) Size {
	s := Size{Images: int64(req.Images)}
	var escapes int64 // This is about how many bytes only spell \u escapes.
	add := func(text []byte) {
		s.jsonBytes += int64(len(text))
		s.pieces++
		// A client that escapes does so throughout, so a sample is enough.
		if sample := text[:min(len(text), 512)]; len(sample) > 0 {
			escapes += int64(3 * bytes.Count(sample, []byte(`\u`)) * len(text) / len(sample))
		}
	}
	s.jsonBytes = int64(req.ToolBytes + len(req.ChatFields) + len(req.TemplateFields) + len(req.Format.Schema.Raw))
	for i := range req.Messages {
		m := &req.Messages[i]
		s.jsonBytes += int64(len(m.CallID) + len(m.ChatFields))
		s.pieces++
		for _, part := range m.Parts {
			if part.Kind == dialect.ImagePart || part.Kind == dialect.PDFPart {
				add(nil) // No engine reads these as text.
			} else {
				add(part.Text)
			}
		}
		for _, text := range m.Reasoning {
			add(text)
		}
		for _, call := range m.Calls {
			add(call.Input)
			// Templates add spaces to arguments.
			s.jsonBytes += int64(len(call.Input)/4 + len(call.ID) + len(call.Name) + len(call.ChatFields))
		}
	}
	s.Bytes = max(s.jsonBytes-min(escapes, s.jsonBytes/2), 1)
	return s
}

// Cover raises the bound, for a model that is sent so many bytes.
func (s *Size) Cover(bytes int) { s.Bound += max(0, int64(bytes)-s.jsonBytes) }

// RenderedBytes is about how much text a chat template makes of the prompt.
func (s *Size) RenderedBytes() int64 { return s.Bytes + s.pieces*4*pieceLikely }

// HighAfter is High, but no more than the previous turn's count and a high count of what was added.
// A short turn is mostly template, so its ratio would overstate a long one.
func (s *Size) HighAfter(previous Turn) int64 {
	if previous.Bytes == 0 || s.Images > 0 {
		return s.High
	}
	return min(s.High, previous.Prompt+max(0, s.Bytes-previous.Bytes)/3+pieceAllowance)
}

// SetCount replaces the estimates by a tokenizer's count, which may be short by up to margin.
func (s *Size) SetCount(tokens, margin int64) {
	s.Final = true
	s.Counted = true
	// Not every tokenizer route expands images.
	s.Least = tokens
	s.Likely = tokens + s.Images*imageLikely
	s.High = s.Likely
	s.Bound = tokens + margin + s.Images*imageAllowance
}

// SetUncountable notes that there is no tokenizer to ask.
func (s *Size) SetUncountable() {
	s.Final = true
	s.Bound -= templateSlack
}
