package gateway

import (
	"cmp"
	"context"

	"launchpad/internal/dialect"
)

const (
	// ampleOutput is so much room for an answer that it is not worth counting the prompt to find a little more.
	ampleOutput = 16_384
	// scantOutput is the least that an estimate cuts the cap to. If that is too much, the engine says so.
	scantOutput = 1_024
)

// fitWindow clamps the output cap to what the prompt leaves of the window, or
// refuses a prompt that leaves nothing. Counting costs the engine a second
// reading of the prompt, so it is done only when the estimate leaves little room.
func (g *Gateway) fitWindow(ctx context.Context, r *request, q *quote) error {
	if !q.generates {
		return nil
	}
	if q.fit.PDF {
		g.boundPDF(ctx, r, q)
	}
	window := q.info.Window
	q.maxTokens = cmp.Or(r.parsed.MaxTokens, window)
	if q.info.MaxOutput > 0 {
		q.maxTokens = min(q.maxTokens, q.info.MaxOutput)
	}
	if window == 0 {
		return nil
	}
	room := window - q.size.High
	if room < min(q.maxTokens, ampleOutput) {
		g.countPrompt(ctx, r, q)
		promptTokens := q.size.Least
		if q.info.Truncates {
			promptTokens = q.size.High
		}
		if promptTokens >= window {
			return dialect.TooLong(promptTokens, window)
		}
		room = max(window-max(q.size.Likely, promptTokens), min(scantOutput, window-promptTokens))
	}
	q.maxTokens = min(q.maxTokens, room)
	return nil
}

// boundPDF bounds a prompt that its bytes do not: by the model's own count, or else by its window.
func (g *Gateway) boundPDF(ctx context.Context, r *request, q *quote) {
	g.countPrompt(ctx, r, q)
	switch {
	case q.size.Counted:
	case q.price.ContextTokens > 0:
		q.size.Bound = q.price.ContextTokens
	default:
		q.fit.Unbind("a PDF document, for a model with no context_tokens in the price list,")
	}
}

// shrinkCap lowers or omits the output cap of a request that the engine refused as too long.
// It reports false if that cannot help, as when the prompt alone fills the window. Otherwise the
// window leaves less than the old cap, so the hold still covers an answer that runs to its end.
func (q *quote) shrinkCap(overflow *dialect.Error) bool {
	if q.maxTokens <= 1 {
		return false
	}
	if overflow.Prompt == 0 || overflow.Window == 0 {
		// A prompt that was counted had its cap fitted already.
		q.omitCap = !q.size.Counted
		return q.omitCap
	}
	room := overflow.Window - overflow.Prompt
	if room <= 0 || room >= q.maxTokens {
		return false
	}
	q.maxTokens = room
	return true
}

// withLengths gives an overflow the numbers that the model left out, since an agent reads from them how much to drop.
func (q *quote) withLengths(failure *dialect.Error) *dialect.Error {
	if failure.Code != dialect.CodeContextLength || !q.generates {
		return failure
	}
	window := cmp.Or(failure.Window, q.info.Window)
	whole := dialect.TooLong(cmp.Or(failure.Prompt, max(q.size.Likely, window+1)), window)
	whole.Cause = failure.Cause
	return whole
}
