package driver

// This file estimates the memory of vLLM and SGLang, which take what they are given and fill it with cache.

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"launchpad/engine/placement"
	"launchpad/engine/spec"
	"launchpad/engine/weights"
	"launchpad/engine/weights/modelconfig"
)

// A split says how an engine spreads over its cards. Each number is at least 1.
type split struct {
	// tensor cards share out the attention heads, and pipeline cards the layers.
	tensor, pipeline int64
	// data is the number of groups of cards that each serve conversations of their own.
	data int64
	// copies is the number of times that the weights are loaded.
	copies int64
}

func (p split) cards() int64 { return p.tensor * p.pipeline * p.data }

func splitOf(s spec.Spec) split {
	size := func(flags ...string) int64 {
		n, _ := strconv.ParseUint(s.FlagValue(flags...), 10, 8)
		return max(int64(n), 1)
	}
	p := split{
		tensor:   size("--tensor-parallel-size", "-tp", "--tp-size", "--tp"),
		pipeline: size("--pipeline-parallel-size", "-pp", "--pp-size"),
		data:     size("--data-parallel-size", "-dp", "--dp-size", "--dp"),
		copies:   1,
	}
	switch {
	case s.HasFlag("--enable-dp-attention"): // SGLang's groups are then made of the tensor cards.
		p.data = min(p.data, p.tensor)
		p.tensor /= p.data
	case !s.HasFlag("--enable-expert-parallel", "-ep"):
		p.copies = p.data
	}
	return p
}

// effectiveSplit is splitOf, with the flag that Launchpad adds for the gpus key.
func effectiveSplit(s spec.Spec) split {
	p := splitOf(s)
	if p.cards() == 1 {
		p.tensor = int64(max(s.GPUs, 1))
	}
	return p
}

func safetensorsFootprint(s spec.Spec, dir string) placement.Footprint {
	return pythonFootprint(s, weights.SafetensorsBytes(dir, hubOptions(s)), dir)
}

// pythonFootprint estimates from the size of the weights' files, and from the config.json in a folder.
func pythonFootprint(s spec.Spec, fileBytes uint64, configDir string) placement.Footprint {
	size := placement.RoughFootprint(fileBytes)
	model, err := modelconfig.Read(configDir)
	if err != nil {
		return size
	}
	size.Model = &model
	cache := cacheOf(s, model)
	if cache.Known() && fileBytes > 0 {
		window := cmp.Or(askedWindow(s), min(model.Window, TypicalTokens))
		size.Total = loadedBytes(s, size) + uint64(effectiveSplit(s).cards())*(cache.Bytes(window)+placement.EngineOverhead)
	}
	return size
}

// loadedBytes returns the least that the weights can take of the GPUs together, once the engine's flags have changed them.
func loadedBytes(s spec.Spec, size placement.Footprint) uint64 {
	bytes := size.Weights
	isQuantized := size.Model != nil && size.Model.Quantization != ""
	isFloat32 := size.Model != nil && size.Model.DType == "float32"
	if isFloat32 && !isQuantized && !keepsFloat32(s) {
		bytes /= 2 // Both engines load such weights in 16 bits.
	}
	if method := s.FlagValue("--quantization", "-q"); method != "" && !isQuantized {
		bytes /= 2
		if !strings.Contains(method, "8") {
			bytes /= 2
		}
	}
	p := effectiveSplit(s)
	offloaded, _ := strconv.ParseFloat(s.FlagValue("--cpu-offload-gb"), 64)
	return placement.Minus(bytes*uint64(p.copies), uint64(max(offloaded, 0)*(1<<30))*uint64(p.cards()))
}

func keepsFloat32(s spec.Spec) bool {
	return slices.Contains([]string{"float32", "float"}, s.FlagValue("--dtype"))
}

// cacheOf returns a model's KV cache, as the engine's flags lay it out.
func cacheOf(s spec.Spec, model modelconfig.Config) modelconfig.Cache {
	p := effectiveSplit(s)
	cache := modelconfig.Cache{
		Layers: model.Layers, ValueBytes: cacheValueBytes(s, model),
		TensorCards: p.tensor, PipelineCards: p.pipeline, DraftTokens: draftTokens(s),
	}
	// The layers that draft tokens keep a cache like that of the model's full layers.
	full := slices.IndexFunc(model.Layers, func(l modelconfig.Layer) bool { return l.KVHeads > 0 && l.Reach == 0 })
	if cache.DraftTokens > 0 && full >= 0 {
		drafting := slices.Repeat(model.Layers[full:full+1], int(min(model.MTPLayers, cache.DraftTokens)))
		cache.Layers = slices.Concat(model.Layers, drafting)
	}
	return cache
}

func cacheValueBytes(s spec.Spec, model modelconfig.Config) float64 {
	dtype := cmp.Or(s.FlagValue("--kv-cache-dtype"), "auto")
	modelAsksFor8Bits := model.Get("quantization_config.kv_cache_scheme.num_bits").Int() == 8
	switch {
	case strings.Contains(dtype, "4") && !strings.Contains(dtype, "8"):
		return 0.5625 // That is four bits, and a scale of eight for every sixteen values.
	case strings.Contains(dtype, "8"), dtype == "auto" && modelAsksFor8Bits:
		return 1
	case dtype == "auto" && keepsFloat32(s):
		return 4
	}
	return 2
}

func draftTokens(s spec.Spec) int64 {
	const most = 64
	text := cmp.Or(
		s.FlagValue("--spec-tokens", "--speculative-config.num-speculative-tokens", "--speculative-num-steps"),
		gjson.Get(s.FlagValue("--speculative-config"), "num_speculative_tokens").Raw,
	)
	tokens, _ := strconv.ParseUint(text, 10, 16)
	return int64(min(tokens, most))
}

// windowUnits are the suffixes that vLLM takes on a number of tokens.
var windowUnits = map[string]float64{"": 1, "k": 1e3, "K": 1 << 10, "m": 1e6, "M": 1 << 20}

// askedWindow returns the window that the settings demand, or 0 if they leave it to the engine.
func askedWindow(s spec.Spec) int64 {
	text := s.FlagValue("--max-model-len", "--context-length")
	if text == "" {
		return s.ContextTokens
	}
	digits := strings.TrimRight(text, "kKmM")
	number, _ := strconv.ParseFloat(digits, 64)
	return int64(min(max(number*windowUnits[text[len(digits):]], 0), 1<<30))
}
