package gateway

import (
	"hash/maphash"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const repeatsKept = 100_000

// repeats finds the requests that the response cache would have answered, had it been on.
type repeats struct {
	seed     maphash.Seed
	answered *lru.Cache[uint64, time.Time]
}

func newRepeats() *repeats {
	answered, _ := lru.New[uint64, time.Time](repeatsKept) // It fails only on a size below 1.
	return &repeats{seed: maphash.MakeSeed(), answered: answered}
}

// repeatKey approximates cacheKey at a small part of its cost. It is 0 if the cache is on, or the request bypasses it.
func (g *Gateway) repeatKey(r *request) uint64 {
	if g.cache.Enabled() || bypassesCache(r.in.Header) {
		return 0
	}
	type key struct {
		fingerprint uint64
		maxTokens   int64
		model       string
	}
	return maphash.Comparable(g.repeats.seed, key{r.fingerprint, r.parsed.MaxTokens, r.plan.First().Name})
}

// noteRepeat reports whether a request that was answered was a repeat, and remembers it if it was the first.
func (g *Gateway) noteRepeat(r *request, a *attempt) bool {
	if r.repeatKey == 0 {
		return false
	}
	settings, _ := g.cache.Settings()
	if at, ok := g.repeats.answered.Get(r.repeatKey); ok && r.arrived.Sub(at) < settings.TTL {
		return true
	}
	if worthKeeping(r, a) {
		g.repeats.answered.Add(r.repeatKey, time.Now())
	}
	return false
}
