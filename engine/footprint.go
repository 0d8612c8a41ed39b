package engine

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	gguf "github.com/gpustack/gguf-parser-go"

	"launchpad/engine/weights/hub"
)

// engineOverhead is about what a CUDA context and its buffers take.
const engineOverhead = 500e6

// A footprint is the estimated memory of one engine, in bytes. Zero is unknown.
type footprint struct {
	weights uint64
	total   uint64 // with the KV cache, where the engine does not size that to fit
}

// footprint measures the weights that are here already.
func (w Weights) footprint() footprint {
	path, ok := w.Local()
	if !ok || drivers[w.Spec.Engine].args == nil {
		return footprint{}
	}
	if w.Spec.Engine == LlamaCpp {
		return ggufFootprint(w.Spec, path)
	}
	// Some repositories hold the same weights twice, in shards and consolidated.
	var sizes [2]uint64
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if info, err := os.Stat(filepath.Join(path, entry.Name())); err == nil && filepath.Ext(entry.Name()) == ".safetensors" {
			if strings.HasPrefix(entry.Name(), "consolidated") {
				sizes[1] += uint64(info.Size())
			} else {
				sizes[0] += uint64(info.Size())
			}
		}
	}
	return roughFootprint(max(sizes[0], sizes[1]))
}

// estimate is footprint, or a guess from the hub's listing, with the bytes to download.
func (w Weights) estimate(ctx context.Context) (size footprint, download int64, err error) {
	if _, ok := w.Local(); ok || drivers[w.Spec.Engine].args == nil {
		return w.footprint(), 0, nil
	}
	ref, remote := w.ref()
	if !remote {
		_, _, err := w.onDisk()
		return footprint{}, 0, err
	}
	download, err = w.hub().Size(ctx, ref, w.format())
	if w.mayConvert(ref, err) {
		download, err = w.hub().Size(ctx, ref, hub.Safetensors)
	}
	return roughFootprint(uint64(download)), download, err
}

func roughFootprint(weights uint64) footprint {
	if weights == 0 {
		return footprint{}
	}
	return footprint{weights, weights + weights/5 + engineOverhead}
}

func ggufFootprint(spec Spec, path string) (size footprint) {
	defer func() { _ = recover() }() // the file is the engine's to judge
	file, err := gguf.ParseGGUFFile(path, gguf.SkipLargeMetadata())
	if err != nil {
		return footprint{}
	}
	size = roughFootprint(uint64(file.ModelSize))
	slots, tokens := llamaWindows(spec, func() int64 { return int64(file.Architecture().MaximumContextLength) })
	run := file.EstimateLLaMACppRun(gguf.WithFlashAttention(), gguf.WithParallelSize(int32(slots)),
		gguf.WithLLaMACppContextSize(int32(min(tokens, math.MaxInt32))))
	size.total = max(size.weights, uint64(run.SummarizeItem(true, 0, 0).VRAMs[0].NonUMA)) + engineOverhead
	return size
}

// trainedWindow is a GGUF model's own window, or 0.
func trainedWindow(path string) (tokens int64) {
	defer func() { _ = recover() }() // as above
	if file, err := gguf.ParseGGUFFile(path, gguf.SkipLargeMetadata()); err == nil {
		tokens = int64(file.Architecture().MaximumContextLength)
	}
	return tokens
}

var memAvailable = regexp.MustCompile(`MemAvailable:\s+(\d+) kB`)

// hostMemory is what the machine can give without swapping.
func hostMemory() uint64 {
	text, _ := os.ReadFile("/proc/meminfo")
	if m := memAvailable.FindSubmatch(text); m != nil {
		kB, _ := strconv.ParseUint(string(m[1]), 10, 64)
		return kB << 10
	}
	return 0
}
