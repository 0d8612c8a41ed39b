package driver

import (
	"cmp"
	"math"
	"strconv"

	gguf "github.com/gpustack/gguf-parser-go"

	"launchpad/engine/placement"
	"launchpad/engine/spec"
	"launchpad/engine/weights"
)

var (
	llamaSlotFlags    = []string{"-np", "--parallel"}
	llamaContextFlags = []string{"-c", "--ctx-size"}
)

// llamaWindows returns the number of slots, and the tokens that they have between
// them. With 0 tokens llama-server takes the most that the model and the memory allow.
func llamaWindows(s spec.Spec, trainedWindow func() int64) (slots int, tokens int64) {
	slots, _ = strconv.Atoi(s.FlagValue(llamaSlotFlags...))
	slots = cmp.Or(max(slots, 0), s.MaxConcurrency)
	if s.ContextTokens > 0 && !s.HasFlag(llamaContextFlags...) {
		slots = cmp.Or(slots, 2)
		return slots, s.ContextTokens * int64(slots)
	}
	tokens, _ = strconv.ParseInt(s.FlagValue(llamaContextFlags...), 10, 64)
	if tokens == 0 && slots > 1 {
		// It would split the model's window, which may leave each slot too little for an agent.
		const agentWindow = 32768
		if window := trainedWindow(); window < agentWindow*int64(slots) {
			tokens = min(window, agentWindow) * int64(slots)
		}
	}
	return max(slots, 1), tokens
}

func llamaDemand(s spec.Spec, size placement.Footprint, d placement.Demand) placement.Demand {
	if s.HasFlag("--rpc") {
		return placement.Demand{} // It runs on other machines' cards.
	}
	onCPU := s.FlagValue("-ngl", "--gpu-layers", "--n-gpu-layers") == "0"
	placesItself := s.HasFlag("-dev", "--device", "-ts", "--tensor-split", "-mg", "--main-gpu")
	if !d.Explicit && (onCPU || placesItself || size.Total == 0) {
		return placement.Demand{}
	}
	d.Whole = d.Bytes == 0 && s.GPUs > 0
	if d.Bytes == 0 && !d.Whole {
		d.Bytes = size.Total
	}
	return spreadOverPinned(s, d)
}

// llamaCapacity returns the slots and the window that llama-server will be started with, or nil if it will choose them.
func llamaCapacity(s spec.Spec, size placement.Footprint) *Capacity {
	slots, tokens := llamaWindows(s, func() int64 { return size.Window })
	if tokens == 0 {
		return nil
	}
	return &Capacity{ContextTokens: tokens / int64(slots), Conversations: int64(slots)}
}

// ggufFootprint estimates the memory for a GGUF file. It is zero if the file cannot be read.
func ggufFootprint(s spec.Spec, path string) placement.Footprint {
	file, err := weights.ReadGGUF(path)
	if err != nil {
		return placement.Footprint{}
	}
	return footprintFromHeader(s, file, uint64(file.ModelSize))
}

// footprintFromHeader estimates from a header, which may list only the first shard's part of weightBytes.
func footprintFromHeader(s spec.Spec, file *gguf.GGUFFile, weightBytes uint64) (size placement.Footprint) {
	size = placement.RoughFootprint(weightBytes) // This stands if the estimate panics.
	defer ignoreParserPanic()
	size.Window = int64(file.Architecture().MaximumContextLength)
	slots, tokens := llamaWindows(s, func() int64 { return size.Window })
	run := file.EstimateLLaMACppRun(gguf.WithFlashAttention(), gguf.WithParallelSize(int32(slots)),
		gguf.WithLLaMACppContextSize(int32(min(tokens, math.MaxInt32))),
		gguf.WithLLaMACppCacheKeyType(llamaCacheType(s, "-ctk", "--cache-type-k")),
		gguf.WithLLaMACppCacheValueType(llamaCacheType(s, "-ctv", "--cache-type-v")))
	beyondWeights := placement.Minus(uint64(run.SummarizeItem(true, 0, 0).VRAMs[0].NonUMA), file.TensorInfos.Bytes())
	size.Total = size.Weights + beyondWeights + placement.EngineOverhead
	return size
}

var llamaCacheTypes = map[string]gguf.GGMLType{
	"f32": gguf.GGMLTypeF32, "q8_0": gguf.GGMLTypeQ8_0, "q5_0": gguf.GGMLTypeQ5_0, "q5_1": gguf.GGMLTypeQ5_1,
	"q4_0": gguf.GGMLTypeQ4_0, "q4_1": gguf.GGMLTypeQ4_1, "iq4_nl": gguf.GGMLTypeIQ4_NL,
}

func llamaCacheType(s spec.Spec, flags ...string) gguf.GGMLType {
	if cacheType, ok := llamaCacheTypes[s.FlagValue(flags...)]; ok {
		return cacheType
	}
	return gguf.GGMLTypeF16
}

// trainedWindow returns a GGUF model's own window, or 0.
func trainedWindow(path string) int64 {
	defer ignoreParserPanic()
	file, err := weights.ReadGGUF(path)
	if err != nil {
		return 0
	}
	return int64(file.Architecture().MaximumContextLength)
}

// ignoreParserPanic is deferred around the GGUF parser, which panics on some
// files. Whether a file is usable is for the engine to judge.
func ignoreParserPanic() { _ = recover() }
