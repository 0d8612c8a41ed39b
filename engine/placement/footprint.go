package placement

import (
	"os"
	"regexp"
	"strconv"

	"launchpad/engine/weights/modelconfig"
)

// EngineOverhead is about what a CUDA context and its buffers take, in bytes.
const EngineOverhead = 500e6

// Footprint is the estimated memory of one engine, in bytes. Zero means unknown.
type Footprint struct {
	Weights uint64
	// Total includes the KV cache. For an engine that sizes that to fit, it counts one conversation.
	Total uint64

	// Model describes a safetensors model. It is nil if its config.json could not be read.
	Model *modelconfig.Config
	// Window is a GGUF model's own window, in tokens.
	Window int64
}

// RoughFootprint guesses a footprint from the size of the weights alone.
func RoughFootprint(weights uint64) Footprint {
	if weights == 0 {
		return Footprint{}
	}
	return Footprint{Weights: weights, Total: weights + weights/5 + EngineOverhead}
}

var memAvailable = regexp.MustCompile(`MemAvailable:\s+(\d+) kB`)

// HostMemory returns the bytes that the machine can give without swapping, or 0 if that is unknown.
func HostMemory() uint64 {
	text, _ := os.ReadFile("/proc/meminfo")
	match := memAvailable.FindSubmatch(text)
	if match == nil {
		return 0
	}
	kB, _ := strconv.ParseUint(string(match[1]), 10, 64)
	return kB << 10
}

// HasOtherGPUs reports whether the machine has AMD's compute device, whose cards we cannot read.
func HasOtherGPUs() bool {
	_, err := os.Stat("/dev/kfd")
	return err == nil
}
