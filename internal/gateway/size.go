package gateway

import (
	"bytes"

	"launchpad/internal/dialect"
	"launchpad/internal/route"
)

// What a prompt takes beyond its own text, in tokens.
const (
	// imageAllowance is the most that a common vision model spends on one image; imageLikely is usual.
	imageAllowance, imageLikely = 16_384, 1_600
	// pieceAllowance covers the role, tags or placeholder around one message, part or call; pieceLikely is usual.
	pieceAllowance, pieceLikely = 64, 3
	// templateAllowance covers a chat template's own words. A few templates add a
	// long system prompt, so the bound is roomier while a tokenizer may yet tighten it.
	templateAllowance, templateSlack = 512, 1_536
)

// tellingBytes is the least text whose count gives a ratio. A shorter prompt is mostly template.
const tellingBytes = 4 << 10

// promptSize is what is known of a prompt's length in tokens before the engine has read it.
type promptSize struct {
	bytes   int64 // of its text, decoded
	images  int64
	least   int64 // seldom above the truth
	likely  int64
	high    int64 // seldom below it
	bound   int64 // never below it
	written int64 // the bytes that bound allows for
	final   bool  // the tokenizer has been asked
	counted bool  // and it answered
}

// sizeOf estimates from the length of what will be sent. A token is at least a
// byte, and agents' text runs at three to four; an earlier turn gives the real ratio.
func sizeOf(req *dialect.Request, previous route.Turn) promptSize {
	written, escaped, pieces := measure(req)
	text, images := max(written-escaped, 1), int64(req.Images)
	extra := pieces*pieceLikely + images*imageLikely
	s := promptSize{bytes: text, images: images, written: written, least: text * 10 / 48, likely: text/4 + extra + 1, high: text/3 + 2*extra + 16}
	if previous.Bytes > 0 && images == 0 {
		s.likely = text * previous.Prompt / previous.Bytes
		if previous.Bytes < tellingBytes {
			s.likely = max(1, previous.Prompt+(text-previous.Bytes)/4)
		}
		s.least, s.high = min(s.least, s.likely), s.likely+max(s.likely/8, (text-previous.Bytes)/4)
	}
	// Templates print tool schemas with spaces, and add instructions for calling them.
	tools := int64(req.ToolBytes/2 + min(req.ToolBytes*8, 2*templateAllowance))
	s.bound = written + pieces*pieceAllowance + tools + images*imageAllowance + templateAllowance + templateSlack
	if req.Embeds { // no template, and no route that counts it
		s.bound, s.final = written, true
	}
	s.likely = min(s.likely, s.bound)
	return s
}

// measure returns the bytes of the prompt's texts as JSON, about how many of them
// only spell \u escapes, and the number of pieces that they come in.
func measure(req *dialect.Request) (written, escaped, pieces int64) {
	add := func(text []byte) {
		written, pieces = written+int64(len(text)), pieces+1
		// A client that escapes does so throughout, so a sample tells.
		if sample := text[:min(len(text), 512)]; len(sample) > 0 {
			escaped += int64(3 * bytes.Count(sample, []byte(`\u`)) * len(text) / len(sample))
		}
	}
	written = int64(req.ToolBytes + len(req.ChatFields) + len(req.TemplateFields) + len(req.Format.Schema.Raw))
	for i := range req.Messages {
		m := &req.Messages[i]
		written, pieces = written+int64(len(m.CallID)+len(m.ChatFields)), pieces+1
		for _, p := range m.Parts {
			if p.Kind == dialect.ImagePart || p.Kind == dialect.PDFPart { // no engine reads these as text
				p.Text = nil
			}
			add(p.Text)
		}
		for _, text := range m.Reasoning {
			add(text)
		}
		for _, c := range m.Calls {
			add(c.Input)
			written += int64(len(c.Input)/4 + len(c.ID) + len(c.Name) + len(c.ChatFields)) // templates respace arguments
		}
	}
	return written, min(escaped, written/2), pieces
}

// cover raises the bound to allow for so many bytes.
func (s *promptSize) cover(bytes int) { s.bound += max(0, int64(bytes)-s.written) }

// settleOn replaces the estimates by a tokenizer's count, or notes that there is none to be had.
func (s *promptSize) settleOn(tokens int64, counted bool) {
	if s.final, s.counted = true, counted; !counted {
		s.bound -= templateSlack
		return
	}
	// Not every tokenizer route expands images.
	s.least, s.likely, s.bound = tokens, tokens+s.images*imageLikely, tokens+s.images*imageAllowance
	s.high = s.likely
}
