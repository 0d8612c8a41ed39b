package engine

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

const (
	bytesPerToken = 4
	// uncappedOutput stands in for the cap of a request that has none.
	uncappedOutput = 4096
	// maxAllowance outlasts the patience of agents. A slower engine needs a longer hang_timeout.
	maxAllowance = 15 * time.Minute

	// paceMargin covers long contexts, which are slower by the token, and a busy machine.
	paceMargin = 20
	// quickestPace guards against prompts that only seemed quick, as they were cached.
	quickestPace = 2 * time.Millisecond
	// A prompt of under shortPrompt tokens takes about as long as one of that many.
	shortPrompt = 100
)

// A pace is the slowest that a healthy engine is taken to be, per token.
type pace struct{ prompt, output time.Duration }

var (
	cpuPace = pace{200 * time.Millisecond, time.Second}
	gpuPace = pace{10 * time.Millisecond, 200 * time.Millisecond}
)

// sawPrompt notes how long a request of some bytes took to its first tokens.
func (in *instance) sawPrompt(size int, took time.Duration) {
	storeMax(&in.slowest, int64(took)/int64(max(size/bytesPerToken, shortPrompt))+1)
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

func (in *instance) pace() pace {
	p := cpuPace
	if in.kind.needsGPU || len(in.gpus) > 0 {
		p = gpuPace
	}
	if seen := time.Duration(in.slowest.Load()); seen > 0 {
		p.prompt = min(p.prompt, max(seen*paceMargin, quickestPace))
	}
	return p
}

func (r Request) unseenOutput() int64 {
	if r.Streamed {
		return 0
	}
	return min(cmp.Or(max(gjson.GetBytes(r.Body, "max_tokens").Int(), 0), uncappedOutput), 1<<20)
}

// allowance is how long the engine could work on some requests with nothing to show.
func (in *instance) allowance(waiting []*Lease) time.Duration {
	var prompt, output int64
	for _, l := range waiting {
		work := l.work()
		prompt += int64(work.unreadBytes / bytesPerToken)
		output += work.unseenTokens
	}
	if in.counted.Load() > 0 { // its counters show each token, and perhaps each batch of a prompt
		prompt, output = min(prompt, cmp.Or(in.kind.batch, prompt)), 0
	}
	p := in.pace()
	return min(time.Duration(prompt)*p.prompt+time.Duration(output)*p.output, maxAllowance)
}
