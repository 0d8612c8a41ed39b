package scheduler

// A lookup is what a replica's cache has of a turn's prompt.
type lookup struct {
	// parent is the idle context that the prompt begins with, if the cache model has it.
	parent *idleContext
	// depth and size are those of the part of parent that the prompt shares.
	depth, size int64
	// cached is the length of the part that is expected to be there still.
	cached int64
}

func (r *replica) lookup(t *Turn) lookup {
	if t.Replica != r.Name || t.Shared == 0 {
		return lookup{}
	}
	if parent := r.cache.byID[t.Parent]; parent != nil {
		kept := int64(parent.keptShare(r.reach.tokens) * float64(parent.prompt))
		return lookup{parent: parent, depth: parent.depth, size: min(r.size(t.Shared), parent.size), cached: min(t.Shared, kept)}
	}
	// A cache of unknown size is taken to keep everything. A fork of the conversation that runs now holds its context.
	if r.Cache == 0 || r.runningParents[t.Parent] > 0 {
		return lookup{cached: t.Shared}
	}
	return lookup{}
}

// checkLookup compares what the engine found of a turn's prompt with where that lay in the cache model.
func (r *replica) checkLookup(t *Turn, cached int64) {
	// Engines cache whole blocks, and templates may rewrite the end of a prompt.
	const nearlyAll = 0.9
	if t.found.parent == nil || t.found.depth+t.found.size <= r.Cache {
		return
	}
	foundShare := min(float64(cached)/float64(t.Shared), 1)
	depth := t.found.depth + int64(foundShare*float64(t.found.size))
	r.reach.observe(max(depth, r.Cache), foundShare >= nearlyAll)
}
