package driver

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"launchpad/engine/failure"
	"launchpad/engine/placement"
	"launchpad/engine/spec"
	"launchpad/engine/weights/modelconfig"
	"launchpad/internal/base/words"
)

const (
	// TypicalTokens is the length at which conversations are counted, as that of a coding agent's in mid-task.
	TypicalTokens = 65536
	// leastWindow is the smallest window that is worth starting an engine for, unless the model's own is smaller.
	leastWindow = 4096
)

// Capacity is what one engine's KV cache is estimated to hold.
type Capacity struct {
	ContextTokens int64 `json:"context_tokens" doc:"The window."`
	Conversations int64 `json:"conversations" doc:"How many conversations fit at once, if each fills the window."`
	// TypicalTokens and TypicalConversations are 0 if shorter conversations would be no more in number.
	TypicalTokens        int64 `json:"typical_tokens,omitempty" doc:"A usual length, shorter than the window."`
	TypicalConversations int64 `json:"typical_conversations,omitempty" doc:"How many conversations of that length fit at once."`
	// Tight is true if the window fits only when the engine needs very little besides weights and cache.
	Tight bool `json:"tight,omitempty" doc:"It may not start, since almost no memory is left over."`
}

// String describes the capacity for people.
func (c Capacity) String() string {
	text := fmt.Sprintf("%s tokens, with room for %s of that length", humanize.Comma(c.ContextTokens), words.Plural(c.Conversations, "conversation"))
	if c.TypicalConversations > 0 {
		text += fmt.Sprintf(", or %s of %s tokens", humanize.Comma(c.TypicalConversations), humanize.Comma(c.TypicalTokens))
	}
	return text
}

// Capacity estimates what an engine's cache will hold, in the memory that it is
// given. It returns nil if that is unknown, and an error if the window cannot fit.
func (d *Driver) Capacity(s spec.Spec, size placement.Footprint, allocation *placement.Allocation) (*Capacity, error) {
	if d.needsWindow {
		return llamaCapacity(s, size), nil
	}
	if size.Model == nil || allocation == nil || allocation.Shares[0].Bytes == 0 {
		return nil, nil
	}
	cache := cacheOf(s, *size.Model)
	asked := askedWindow(s)
	limit := cmp.Or(asked, size.Model.Window)
	if !cache.Known() || limit == 0 || size.Weights == 0 {
		return nil, nil
	}

	// Every card gets the same part of the model, so the smallest share decides.
	share := allocation.Shares[0].Bytes
	for _, other := range allocation.Shares {
		share = min(share, other.Bytes)
	}
	weightBytes := loadedBytes(s, size) / uint64(len(allocation.Shares))
	mostRoom := placement.Minus(share, weightBytes+placement.EngineOverhead)
	needed := cmp.Or(asked, min(limit, leastWindow))
	if cache.Bytes(needed) > mostRoom {
		return nil, windowDoesNotFit(cache, needed, share, weightBytes)
	}

	room := likelyRoom(share, weightBytes)
	c := &Capacity{ContextTokens: max(cache.LongestWithin(room, limit), needed), Tight: cache.Bytes(needed) > room}
	fitting := func(tokens int64) int64 {
		return effectiveSplit(s).data * int64(max(room/max(cache.Bytes(tokens), 1), 1))
	}
	c.Conversations = fitting(c.ContextTokens)
	if typical := fitting(TypicalTokens); c.ContextTokens > TypicalTokens && typical > c.Conversations {
		c.TypicalTokens = TypicalTokens
		c.TypicalConversations = typical
	}
	return c, nil
}

// likelyRoom returns what is left of a share for the cache. An engine's activations
// and graphs take more on a larger card, where it reads more tokens in a step.
func likelyRoom(share, weightBytes uint64) uint64 {
	return placement.Minus(share, weightBytes+placement.EngineOverhead+share/12)
}

func windowDoesNotFit(cache modelconfig.Cache, tokens int64, share, weightBytes uint64) error {
	advice := "give it more memory or more GPUs, or choose a smaller model"
	if longest := cache.LongestWithin(likelyRoom(share, weightBytes), tokens); longest >= leastWindow {
		advice = fmt.Sprintf("a context_tokens of %d would fit", longest/1024*1024)
	}
	return failure.Errorf(failure.DoesNotFit,
		"does not fit: on each GPU its weights take %s, and the cache for a window of %s tokens takes %s, which leaves the engine too little of %s; %s",
		words.Bytes(weightBytes), humanize.Comma(tokens), words.Bytes(cache.Bytes(tokens)), words.Bytes(share), advice)
}

// CheckShape refuses settings that the model's own shape rules out, on any GPUs.
func CheckShape(s spec.Spec, size placement.Footprint) error {
	model := size.Model
	if model == nil || s.HasFlag("--hf-overrides", "--json-model-override-args", "--config") {
		return nil
	}
	if cards := effectiveSplit(s).tensor; !splitsOver(*model, cards) {
		var counts []string
		for count := range int64(8) {
			if splitsOver(*model, count+1) {
				counts = append(counts, strconv.FormatInt(count+1, 10))
			}
		}
		return failure.Errorf(failure.DoesNotFit, "does not fit: its %d attention heads, with %d for keys and values, cannot be shared evenly by %d GPUs; use %s",
			model.Heads, model.KVHeads, cards, english.WordSeries(counts, "or"))
	}
	_, vllmStretches := s.LookupEnv("VLLM_ALLOW_LONG_MAX_MODEL_LEN")
	_, sglangStretches := s.LookupEnv("SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN")
	if asked := askedWindow(s); model.Window > 0 && asked > model.Window && !vllmStretches && !sglangStretches {
		return failure.Errorf(failure.DoesNotFit, "does not fit: the model's own window is %s tokens, not %s", humanize.Comma(model.Window), humanize.Comma(asked))
	}
	return nil
}

// splitsOver reports whether so many cards can each have the same number of a model's heads.
func splitsOver(model modelconfig.Config, cards int64) bool {
	if model.Heads%cards != 0 {
		return false
	}
	for _, layer := range model.Layers {
		if layer.KVHeads > 0 && layer.KVHeads%cards != 0 && cards%layer.KVHeads != 0 {
			return false
		}
	}
	return true
}
