package driver

// This file holds what vLLM and SGLang have in common.

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"launchpad/engine/placement"
	"launchpad/engine/spec"
	"launchpad/internal/base/childenv"
	"launchpad/internal/base/problem"
)

// continuousUsage asks for the usage so far in every chunk of a stream.
const continuousUsage = `"continuous_usage_stats":true`

var memoryFractionFlags = []string{"--gpu-memory-utilization", "--mem-fraction-static"}

// pythonEnv lets the engine fetch its own weights, and compile with the tools in its environment's bin folder.
func pythonEnv(l Launch) []string {
	return append(childenv.Inherited("HF_TOKEN"), "PATH="+filepath.Dir(l.Program)+":"+os.Getenv("PATH"))
}

func validatePython(s spec.Spec) error {
	if cards := parallelism(s); s.GPUs > 0 && cards > 1 && cards != s.GPUs {
		return problem.Invalid("gpus", "is %d, but args spread the engine over %d", s.GPUs, cards)
	}
	if s.MemoryGB > 0 && s.HasFlag(memoryFractionFlags...) {
		return problem.Invalid("memory_gb", "is also set by a flag in args; keep one")
	}
	return nil
}

// parallelism returns the number of cards that the model's args spread the engine over.
func parallelism(s spec.Spec) int { return int(splitOf(s).cards()) }

// needsTensorParallel reports whether the engine has several cards, and args that do not say how to use them.
func needsTensorParallel(l Launch) bool {
	return l.Allocation != nil && len(l.Allocation.Shares) > 1 && parallelism(l.Spec) == 1
}

func pythonDemand(s spec.Spec, size placement.Footprint, d placement.Demand) placement.Demand {
	placesItself := s.HasFlag("--config", "--kv-cache-memory-bytes", "--nnodes", "--base-gpu-id")
	if placesItself && !d.Explicit {
		return placement.Demand{}
	}
	d.Cards = cmp.Or(s.GPUs, parallelism(s))
	if isPinned(s) {
		d.Pool = d.Pool[:min(len(d.Pool), d.Cards)]
	}
	d.Fraction, _ = strconv.ParseFloat(s.FlagValue(memoryFractionFlags...), 64)
	d.Whole = d.Bytes == 0 && d.Fraction <= 0
	d.WeightBytes = loadedBytes(s, size)
	return d
}

// formatFraction rounds down, so that an engine never takes more than its share.
func formatFraction(fraction float64) string {
	return strconv.FormatFloat(math.Floor(fraction*1000)/1000, 'f', -1, 64)
}
