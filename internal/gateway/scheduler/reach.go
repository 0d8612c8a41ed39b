package scheduler

import (
	"math"
	"slices"
)

const (
	// unbounded is the reach of a cache that has not yet been seen to lose anything.
	unbounded = 1 << 50
	// depthsKept is the number of hits, and of misses, that a reach is learned from.
	depthsKept = 64
)

// reach learns how much an engine's caches keep in all. Engines tell the size of the GPU's cache,
// but not how many tokens fit in host memory, nor how much of their prompts conversations share.
type reach struct {
	// tokens is never less than the size of the GPU's cache.
	tokens int64
	// hits and misses are the depths at which contexts were lately found, and were not.
	hits, misses []int64
}

// newReach expects a host cache to keep everything, and the GPU's alone to keep its size.
func newReach(gpuCache int64, hasHostCache bool) reach {
	if hasHostCache {
		return reach{tokens: unbounded}
	}
	return reach{tokens: gpuCache, misses: []int64{gpuCache}}
}

// observe notes whether a context was found at a depth beyond the GPU's cache. The reach becomes the depth
// that explains the most of what was seen, so that one prompt that a template changed does not decide it.
func (r *reach) observe(depth int64, hit bool) {
	// A hit that is far inside the reach, or a miss far beyond it, tells nothing new.
	switch {
	case hit && (depth > r.tokens-r.tokens/8 || r.tokens == unbounded):
		r.hits = appendRecent(r.hits, depth)
	case !hit && depth < r.tokens+r.tokens/8:
		r.misses = appendRecent(r.misses, depth)
	default:
		return
	}
	if len(r.misses) == 0 {
		return
	}
	// The reach never passes the deepest that was seen, or a few hits at the edge would let every waiting turn in.
	fewest := math.MaxInt
	for _, candidate := range slices.Concat(r.misses, r.hits) {
		n := r.unexplained(candidate)
		if n < fewest || n == fewest && candidate > r.tokens {
			fewest = n
			r.tokens = candidate
		}
	}
}

// unexplained counts the hits and misses that a cache of that size would not have had.
func (r *reach) unexplained(size int64) int {
	n := 0
	for _, depth := range r.hits {
		if depth > size {
			n++
		}
	}
	for _, depth := range r.misses {
		if depth < size {
			n++
		}
	}
	return n
}

// appendRecent appends a depth, and drops the oldest beyond depthsKept.
func appendRecent(depths []int64, depth int64) []int64 {
	depths = append(depths, depth)
	return depths[max(0, len(depths)-depthsKept):]
}
