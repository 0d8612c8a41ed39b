package gateway

import (
	"context"
	"errors"
	"log/slog"

	"launchpad/engine"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/route"
)

// What a prompt takes beyond its own text, in tokens.
const (
	// imageAllowance is the most that a common vision model spends on one image; imageLikely is usual.
	imageAllowance, imageLikely = 16_384, 1_600
	// templateAllowance covers a chat template's own words. A few templates add a
	// long system prompt, so the bound is roomier while a tokenizer may yet tighten it.
	templateAllowance, templateSlack = 512, 1_536
)

// promptSize is what is known of a prompt's length in tokens before the engine has read it.
type promptSize struct {
	bytes   int64 // of its text
	images  int64
	least   int64 // seldom above the truth
	likely  int64
	high    int64 // seldom below it
	bound   int64 // never below it
	final   bool  // the tokenizer has been asked
	counted bool  // and it answered
}

// sizeOf estimates from the size of the body. A token is at least a byte, and
// agents' text runs at three to four; an earlier turn gives the real ratio.
func sizeOf(req *dialect.Request, bodyBytes int, previous route.Turn) promptSize {
	text, images := int64(max(bodyBytes-req.MediaBytes, 1)), int64(req.Images)
	s := promptSize{bytes: text, images: images, least: text * 10 / 48, likely: text/4 + 1, high: text/3 + 16}
	if previous.Bytes > 0 && images == 0 {
		s.likely = min(text, text*previous.Prompt/previous.Bytes)
		s.least, s.high = min(s.least, s.likely), max(s.high, s.likely+s.likely/8)
	}
	s.likely += images * imageLikely
	s.high += images * imageLikely
	// Templates print tool schemas with spaces, and add instructions for calling them.
	tools := int64(req.ToolBytes/2 + min(req.ToolBytes*8, templateAllowance))
	s.bound = text + tools + images*imageAllowance + templateAllowance + templateSlack
	if req.Embeds { // no template, and no route that counts it
		s.bound, s.final = text, true
	}
	return s
}

// count replaces the estimates by the engine's own count, if it has a tokenizer. It asks only once.
func (s *promptSize) count(ctx context.Context, log *slog.Logger, model *engine.Model, req *dialect.Request, sending dialect.Sending) {
	if s.final {
		return
	}
	s.final = true
	sending.Stream = false
	tokens, err := model.CountTokens(ctx, chat.AppendRequest(nil, req, sending))
	if err != nil {
		if !errors.Is(err, engine.ErrNoTokenizer) && ctx.Err() == nil {
			log.Warn("the engine could not count a prompt", "model", model.Name())
		}
		s.bound -= templateSlack
		return
	}
	// Not every tokenizer route expands images.
	s.counted = true
	s.least, s.likely, s.high, s.bound = tokens, tokens+s.images*imageLikely, tokens+s.images*imageLikely, tokens+s.images*imageAllowance
}
