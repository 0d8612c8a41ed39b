package gateway

import (
	"cmp"
	"context"
	"errors"

	pool "github.com/libp2p/go-buffer-pool"

	"launchpad/engine"
	"launchpad/internal/dialect"
	"launchpad/internal/provider"
)

const (
	// ampleOutput is room enough for an answer that it is not worth counting the prompt to find a little more.
	ampleOutput = 16_384
	// scantOutput is the least that an estimate cuts the cap to. If that is too much, the engine says so.
	scantOutput = 1_024
)

// fitWindow clamps the output cap to what the prompt leaves of the window, or
// refuses a prompt that leaves nothing. Counting costs the engine a second
// reading of the prompt, so it is done only when the estimate leaves little room.
func (l *leg) fitWindow(ctx context.Context) error {
	if l.req.Embeds { // each input has the window to itself, and there is no output
		return nil
	}
	window := l.info.ContextTokens
	if l.maxTokens = cmp.Or(l.req.MaxTokens, window); window == 0 {
		return nil
	}
	room := window - l.size.high
	if room < min(l.maxTokens, ampleOutput) {
		l.countPrompt(ctx)
		prompt := l.size.least
		if l.info.Truncates {
			prompt = l.size.high // this engine would cut the prompt and not say so
		}
		if prompt >= window {
			return dialect.TooLong(prompt, window)
		}
		room = max(window-max(l.size.likely, prompt), min(scantOutput, window-prompt))
	}
	l.maxTokens = min(l.maxTokens, room)
	return nil
}

// shedCap mends a request that the engine refused as too long, if the cap may have
// been all that was too much. What the window leaves is then less than the cap, so
// the hold covers an answer that runs to the window's end.
func (l *leg) shedCap(overflow *dialect.Error) bool {
	room := overflow.Window - overflow.Prompt
	switch known := overflow.Prompt > 0 && overflow.Window > 0; {
	case l.maxTokens <= 1, known && (room <= 0 || room >= l.maxTokens), !known && l.size.counted:
		return false
	case known:
		l.maxTokens = room
	default:
		l.uncapped = true
	}
	return true
}

// withLengths gives an overflow the numbers that the engine left out: an agent reads from them how much to drop.
func (l *leg) withLengths(err error) error {
	overflow, ok := errors.AsType[*dialect.Error](err)
	if !ok || overflow.Code != dialect.CodeContextLength || l.req == nil || l.req.Embeds {
		return err
	}
	window := cmp.Or(overflow.Window, l.info.ContextTokens)
	whole := dialect.TooLong(cmp.Or(overflow.Prompt, max(l.size.likely, window+1)), window)
	whole.Cause = overflow.Cause
	return whole
}

// countPrompt asks the model's tokenizer, once, if it has one.
func (l *leg) countPrompt(ctx context.Context) {
	if l.size.final {
		return
	}
	sending := l.sending()
	sending.Stream = false
	var tokens int64
	var err error
	if l.target.External != nil {
		tokens, err = l.target.External.CountTokens(ctx, l.req, sending, l.Header)
	} else {
		body := l.upstreamBody(sending)
		tokens, err = l.target.Hosted.CountTokens(ctx, body)
		pool.Put(body)
	}
	if l.size.settleOn(tokens, err == nil); err == nil && l.target.External != nil {
		l.size.bound += tokens/50 + 64 // providers call their count an estimate
	}
	if err != nil && !errors.Is(err, engine.ErrNoTokenizer) && !errors.Is(err, provider.ErrNoCounter) && ctx.Err() == nil {
		l.Log.Warn("a prompt could not be counted", "model", l.target.Name) // the cause may quote it
	}
}

// boundPDF bounds a prompt that its bytes do not: by the provider's count, or else by the model's window.
func (l *leg) boundPDF(ctx context.Context) {
	switch l.countPrompt(ctx); {
	case l.size.counted:
	case l.price.ContextTokens > 0:
		l.size.bound = l.price.ContextTokens
	default:
		l.fit.Unbind("a PDF document, for a model with no context_tokens in the price list,")
	}
}
