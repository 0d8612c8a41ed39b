package capacity

import (
	"fmt"
	"math"

	"launchpad/engine/driver"
)

// Change is a way to carry more developers.
type Change string

// These are the changes.
const (
	AddHostCache  Change = "add_host_cache"
	GrowHostCache Change = "grow_host_cache"
	QuantizeCache Change = "quantize_cache"
	AddSlots      Change = "add_slots"
	AddReplica    Change = "add_replica"
	FasterModel   Change = "faster_model"
)

// Advice is the one change that would help most.
type Advice struct {
	Change  Change `json:"change" enum:"add_host_cache,grow_host_cache,quantize_cache,add_slots,add_replica,faster_model"`
	Text    string `json:"text"`
	Carried int    `json:"developers_carried,omitempty" doc:"The forecast with the change."`
}

// worthwhileGain is how many times the developers a setting must bring, to be advised ahead of more hardware.
const worthwhileGain = 1.15

// option is a setting that could be changed, and what a replica would then hold.
type option struct {
	change Change
	text   string
	size   replicaSize
}

// options lists the settings that are left to change, the simplest first.
func (e *evidence) options(now replicaSize) (options []option) {
	if !e.setup.HasHostCache {
		then := now
		then.allTokens = math.Inf(1)
		options = append(options, option{AddHostCache, "Give it a cache in host memory that holds the working set (host_cache_gb)", then})
	} else {
		then := now
		then.allTokens *= 2
		options = append(options, option{GrowHostCache, "Double its cache in host memory (host_cache_gb)", then})
	}
	// The flags of an engine that someone else starts are not known.
	if cache := driver.Named(e.model.Spec.Engine).EightBitCache; cache != nil && !e.model.Spec.HasFlag(cache.Flags...) {
		then := now
		then.gpuTokens *= 2
		then.allTokens *= 2
		options = append(options, option{QuantizeCache, "Keep its KV cache in 8 bits (" + cache.Args + ")", then})
	}
	if e.setup.Slots > 0 {
		then := now
		then.slots *= 2
		then.gpuContexts *= 2
		options = append(options, option{AddSlots, fmt.Sprintf("Let each engine run %.0f requests at once (max_concurrency)", then.slots), then})
	}
	return options
}

// advise forecasts each option, and falls back on more hardware if none is worthwhile.
func (e *evidence) advise(size replicaSize, forecast, carried int) *Advice {
	// What corrected the forecast would correct these too.
	correction := float64(max(carried, 1)) / float64(max(forecast, 1))
	var best *Advice
	toBeat := max(worthwhileGain*float64(carried), 0.5)
	for _, o := range e.options(size) {
		with := e.forecast(o.size)
		if corrected := correction * float64(with); with > forecast && corrected > toBeat {
			best = newAdvice(o.change, o.text, int(math.Round(corrected)))
			toBeat = corrected
		}
	}
	switch {
	case best != nil:
		return best
	case carried == 0:
		return &Advice{Change: FasterModel, Text: "Use a smaller model or faster hardware. No setting would be enough."}
	}
	replicas := e.setup.Replicas
	return newAdvice(AddReplica, "No setting would add much, so add a replica on hardware of its own", carried*(replicas+1)/replicas)
}

func newAdvice(change Change, text string, carried int) *Advice {
	return &Advice{Change: change, Text: fmt.Sprintf("%s. It would then carry about %d.", text, carried), Carried: carried}
}
