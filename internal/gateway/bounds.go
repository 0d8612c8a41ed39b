package gateway

import (
	"cmp"

	"launchpad/pricing"
)

const (
	// hiddenPrompt is how many tokens a model's server may add to a prompt, unseen by us, and still be believed.
	hiddenPrompt = 32_768
	// These stand in for the limits of a provider's model that the price list does not give.
	largestWindow = 2_000_000
	largestOutput = 256_000
	// unboundedTokens is the most that is believed of a request that runs a provider's own tools.
	unboundedTokens = 16 << 20
)

// tokenBounds is the most that a request can use. Its output is for all choices together.
type tokenBounds struct{ prompt, output int64 }

// bounds is what the request was held for. generated is our estimate of its answer's length.
func (q *quote) bounds(generated int64) tokenBounds {
	if q.fit.Unbounded != "" {
		return tokenBounds{prompt: unboundedTokens, output: unboundedTokens}
	}
	b := tokenBounds{prompt: q.promptBound(), output: q.outputCap() * q.choices}
	if q.maxTokens == 0 {
		// An answer with no cap can be longer than its hold, and has at most a token for each byte.
		b.output = max(b.output, 4*generated)
	}
	return b
}

// credible widens the bounds by what a model can use unseen. A server can add to a
// prompt, and some providers bill reasoning beyond the cap, up to the model's own limits.
func (q *quote) credible(b tokenBounds) tokenBounds {
	b.prompt += hiddenPrompt
	if q.upstream.Terms().Invoiced {
		b.prompt = max(b.prompt, cmp.Or(q.price.ContextTokens, largestWindow)*(1+q.fit.Searches))
		b.output = max(b.output, cmp.Or(q.price.MaxOutput, largestOutput)*q.choices)
	}
	return b
}

func (b tokenBounds) contain(t pricing.Tokens) bool {
	return t.Prompt() <= b.prompt && t.Output <= b.output
}

// clamp takes what is over the prompt's bound from the fresh input first, and from the cache reads last.
func (b tokenBounds) clamp(t pricing.Tokens) pricing.Tokens {
	t.CacheRead = min(t.CacheRead, b.prompt)
	t.CacheWrite = min(t.CacheWrite, b.prompt-t.CacheRead)
	t.CacheWrite1h = min(t.CacheWrite1h, t.CacheWrite)
	t.Fresh = min(t.Fresh, b.prompt-t.CacheRead-t.CacheWrite)
	t.Output = min(t.Output, b.output)
	return t
}
