package engine

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
)

const visibleDevices = "CUDA_VISIBLE_DEVICES"

// A demand is what one engine asks of the GPUs.
type demand struct {
	cards int      // 0 for an engine that we do not place
	pool  []string // the UUIDs or indices to choose from; nil for all
	// It takes bytes or a fraction of each card, or else all that is free.
	bytes    uint64
	fraction float64
	whole    bool
	// least is what the weights take, over all its cards; 0 when unknown.
	least uint64
	// explicit says that the Spec asks for a GPU, so it cannot start where none is known.
	explicit bool
	// optional says that it can start without a place.
	optional bool
}

func demandOf(spec Spec, size footprint) demand {
	d := demand{
		cards: max(spec.GPUs, 1), pool: spec.Devices, bytes: uint64(spec.MemoryGB * 1e9),
		explicit: spec.GPUs > 0 || spec.MemoryGB > 0 || len(spec.Devices) > 0,
	}
	if spec.spansHosts() {
		return demand{}
	}
	visible, pinned := spec.lookupEnv(visibleDevices)
	limited := pinned
	if !pinned {
		visible, limited = os.LookupEnv(visibleDevices)
	}
	if limited && len(d.pool) == 0 {
		if d.pool = strings.Fields(strings.ReplaceAll(visible, ",", " ")); len(d.pool) == 0 || d.pool[0] == "-1" {
			return demand{}
		}
	}
	switch spec.Engine {
	case VLLM, SGLang:
		if !d.explicit && spec.hasFlag("--config", "--kv-cache-memory-bytes", "--nnodes", "--base-gpu-id") {
			return demand{} // it has its own idea of where it goes
		}
		d.cards = cmp.Or(spec.GPUs, spec.parallelism())
		if pinned {
			d.pool = d.pool[:min(len(d.pool), d.cards)]
		}
		d.fraction, _ = strconv.ParseFloat(spec.flagValue("--gpu-memory-utilization", "--mem-fraction-static"), 64)
		d.whole = d.bytes == 0 && d.fraction <= 0
		d.optional = spec.Engine == SGLang && d.fraction > 0 && !d.explicit // its fraction is of what is free
		if !spec.hasFlag("--quantization", "-q", "--dtype", "--cpu-offload-gb") {
			d.least = size.weights
		}
		return d
	case LlamaCpp:
		onCPU := spec.flagValue("-ngl", "--gpu-layers", "--n-gpu-layers") == "0"
		if !d.explicit && (onCPU || size.total == 0 || spec.hasFlag("-dev", "--device", "-ts", "--tensor-split", "-mg", "--main-gpu")) {
			return demand{}
		}
		if d.whole = d.bytes == 0 && spec.GPUs > 0; d.bytes == 0 && !d.whole {
			d.bytes = size.total
		}
	case Command:
		if !d.explicit && !pinned {
			return demand{}
		}
		d.whole = d.explicit && d.bytes == 0
	default:
		return demand{}
	}
	if d.optional = !d.explicit; pinned {
		d.cards = len(d.pool)
		if spec.MemoryGB == 0 {
			d.bytes /= uint64(d.cards)
		}
	}
	return d
}

// spansHosts reports whether the engine spreads itself over other machines, whose cards are not ours to place.
func (s Spec) spansHosts() bool {
	return s.flagValue("--distributed-executor-backend") == "ray" || s.Engine == LlamaCpp && s.hasFlag("--rpc")
}

var tensorParallelFlags = []string{"--tensor-parallel-size", "-tp", "--tp-size", "--tp"}

// parallelism is the number of cards that a Python engine's Args spread it over.
func (s Spec) parallelism() int {
	cards := 1
	for _, flags := range [][]string{
		tensorParallelFlags,
		{"--pipeline-parallel-size", "-pp", "--pp-size"},
		{"--data-parallel-size", "-dp", "--dp-size", "--dp"},
	} {
		n, _ := strconv.ParseUint(s.flagValue(flags...), 10, 8)
		if !slices.Contains(flags, "--dp") || !s.hasFlag("--enable-dp-attention") { // that shares the same cards
			cards *= max(int(n), 1)
		}
	}
	return cards
}
