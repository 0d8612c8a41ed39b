package modelconfig

import "sort"

// maxCacheBytes is more than any machine has.
const maxCacheBytes = 1 << 60

// batchTokens is the part of a prompt that an engine reads in one step. A
// sliding window holds these tokens too, until the step has ended.
const batchTokens = 8192

// Cache is a model's KV cache as one engine lays it out. The zero Cache is unknown.
type Cache struct {
	Layers []Layer
	// ValueBytes is the size of one cached number: 2, or 1 in FP8.
	ValueBytes float64
	// TensorCards share out the heads of each layer, and PipelineCards share out the layers. 0 means 1.
	TensorCards   int64
	PipelineCards int64
	// DraftTokens is the number of tokens that speculation drafts in a step.
	DraftTokens int64
}

// Known reports whether the cache's size can be worked out.
func (c Cache) Known() bool { return len(c.Layers) > 0 }

// Bytes returns what one conversation of so many tokens takes of each card.
func (c Cache) Bytes(tokens int64) uint64 {
	var total float64
	for _, layer := range c.Layers {
		total += c.layerBytes(layer, tokens)
	}
	return uint64(min(total/float64(max(c.PipelineCards, 1)), maxCacheBytes))
}

func (c Cache) layerBytes(layer Layer, tokens int64) float64 {
	cards := max(c.TensorCards, 1)
	// A head is never split. With more cards than heads, several cards keep the same one.
	heads := (layer.KVHeads + cards - 1) / cards
	tokenBytes := product(heads, layer.HeadValues)*c.ValueBytes + float64(layer.IndexBytes)
	kept := tokens
	if layer.Reach > 0 {
		kept = min(tokens, layer.Reach+batchTokens)
	}
	if layer.Compression > 0 {
		kept += tokens / layer.Compression
	}
	// A running request has its present state, the one that it continues from, and one for each draft.
	states := 2 + c.DraftTokens
	return tokenBytes*float64(kept) + product(states, layer.StateBytes)/float64(cards)
}

// LongestWithin returns the most tokens, up to limit, that one conversation can have in so many bytes of each card.
func (c Cache) LongestWithin(bytes uint64, limit int64) int64 {
	return int64(sort.Search(int(limit), func(n int) bool { return c.Bytes(int64(n)+1) > bytes }))
}
