package engine

import (
	"cmp"
	"sync/atomic"
	"time"
)

const (
	bytesPerToken = 4
	// uncappedOutput stands in for the max_tokens of a request that has none.
	uncappedOutput = 4096
	// maxAllowance is longer than agents wait. A slower engine needs a longer hang_timeout.
	maxAllowance = 15 * time.Minute

	// paceMargin covers long contexts, which are slower by the token, and a busy machine.
	paceMargin = 20
	// quickestPace guards against prompts that only seemed quick, as they were cached.
	quickestPace = 2 * time.Millisecond
	// shortPrompt is the number of tokens below which a prompt gets no quicker.
	shortPrompt = 100
)

// A pace is the slowest that a healthy engine is taken to be, for each token.
type pace struct{ prompt, output time.Duration }

var (
	cpuPace = pace{prompt: 200 * time.Millisecond, output: time.Second}
	gpuPace = pace{prompt: 10 * time.Millisecond, output: 200 * time.Millisecond}
)

// notePromptTime records how long a request of some size took to its first tokens.
func (in *instance) notePromptTime(bytes int, took time.Duration) {
	tokens := max(bytes/bytesPerToken, shortPrompt)
	storeMax(&in.slowestPrompt, int64(took)/int64(tokens)+1)
}

func (in *instance) pace() pace {
	p := cpuPace
	if in.server.NeedsGPU || in.allocation != nil {
		p = gpuPace
	}
	if seen := time.Duration(in.slowestPrompt.Load()); seen > 0 {
		p.prompt = min(p.prompt, max(seen*paceMargin, quickestPace))
	}
	return p
}

// unseenTokens returns the output that the engine may make before it sends any.
func (r Request) unseenTokens() int64 {
	if r.Streamed {
		return 0
	}
	return r.mostOutput()
}

// heldBackTokens returns the output that the engine's tool parser may keep from a stream.
func (r Request) heldBackTokens() int64 {
	if !r.HasTools {
		return 0
	}
	return r.mostOutput()
}

func (r Request) mostOutput() int64 {
	if r.MaxTokens <= 0 {
		return uncappedOutput
	}
	return min(r.MaxTokens, 1<<20) // The bound keeps durations from overflowing.
}

// allowance returns how long the engine could work on some requests with nothing to show.
func (in *instance) allowance(waiting []*Lease) time.Duration {
	var promptTokens, outputTokens int64
	for _, l := range waiting {
		request := l.request()
		promptTokens += int64(request.unreadBytes / bytesPerToken)
		outputTokens += request.unseenTokens
	}
	if in.counterMoves.Load() > 0 {
		// Its counters show each output token, and perhaps each batch of a prompt.
		outputTokens = 0
		promptTokens = min(promptTokens, cmp.Or(in.server.BatchTokens, promptTokens))
	}
	p := in.pace()
	return min(time.Duration(promptTokens)*p.prompt+time.Duration(outputTokens)*p.output, maxAllowance)
}

// storeMax raises an atomic value to at least n.
func storeMax(value *atomic.Int64, n int64) {
	for {
		old := value.Load()
		if n <= old || value.CompareAndSwap(old, n) {
			return
		}
	}
}
