package driver

// This file holds each engine's rules for its host cache. They were read in the
// source of the versions that Launchpad installs. A start that fails for a
// reason that is not listed here is repeated without the cache.

import (
	"cmp"
	"os"
	"strconv"
	"strings"

	"launchpad/engine/hostcache"
	"launchpad/engine/placement"
)

const mib = 1 << 20

var vllmHostCache = &hostCacheRules{
	ownFlags: []string{"--kv-offloading-size", "--kv-transfer-config"},
	need: func(l Launch) hostcache.Need {
		need := pythonHostCacheNeed(l, "vLLM", "Step5", "UnlimitedOCR", "ForSlotDecision")
		need.InSharedMemory = true
		need.Fixed = flagBytes(l.Spec, hostcache.GiB*vllmCaches(l), "--kv-offloading-size")
		allocator, isOwn := l.Spec.LookupEnv("PYTORCH_CUDA_ALLOC_CONF")
		if !isOwn {
			allocator = os.Getenv("PYTORCH_CUDA_ALLOC_CONF")
		}
		switch {
		case l.Spec.HasFlag("--no-enable-prefix-caching"):
			need.Refusal = "its args turn prefix caching off"
		case strings.Contains(allocator, "expandable_segments:True"):
			need.Refusal = "vLLM cannot use one with expandable_segments in PYTORCH_CUDA_ALLOC_CONF"
		}
		return need
	},
	args: func(l Launch) []string {
		if l.HostCache.Bytes == 0 {
			return nil
		}
		const smallest = 0.001
		gib := max(float64(l.HostCache.Bytes)/hostcache.GiB/vllmCaches(l), smallest)
		return []string{"--kv-offloading-size", formatFraction(gib)}
	},
}

// vllmCaches counts the caches of the size that the flag gives. Each data-parallel rank has its own.
func vllmCaches(l Launch) float64 {
	ranks, _ := strconv.ParseUint(l.Spec.FlagValue("--data-parallel-size", "-dp"), 10, 8)
	return float64(max(ranks, 1))
}

var sglangHostCache = &hostCacheRules{
	ownFlags: []string{"--enable-hierarchical-cache", "--enable-hicache", "--hicache-size", "--hicache-ratio", "--enable-lmcache"},
	need: func(l Launch) hostcache.Need {
		need := pythonHostCacheNeed(l, "SGLang", "Step5", "HYV4Flash", "MiniCPMSALA")
		need.Fixed = flagBytes(l.Spec, 1e9*float64(cardCount(l)), "--hicache-size")
		need.UsefulBytes = max(need.UsefulBytes, 1e9*cardCount(l))
		// SGLang refuses a cache that would leave less than this free.
		const sglangReserve = 10 * hostcache.GiB
		need.OtherBytes += sglangReserve
		switch {
		case l.Spec.HasFlag("--disable-radix-cache"):
			need.Refusal = "its args turn prefix caching off"
		case l.Spec.HasFlag("--enable-int8-mamba-checkpoint", "--enable-prefill-weight-versions"):
			need.Refusal = "SGLang cannot use one together with a flag in its args"
		case sglangNeedsRatio(l) && gpuCacheBytes(l) == 0:
			need.Refusal = "SGLang sizes this model's by its GPUs, whose memory is not known"
		}
		return need
	},
	args: func(l Launch) []string {
		switch {
		case l.HostCache.Bytes == 0:
			return nil
		case sglangNeedsRatio(l):
			ratio := float64(l.HostCache.Bytes) / float64(gpuCacheBytes(l))
			return []string{"--enable-hierarchical-cache", "--hicache-ratio", formatFraction(ratio)}
		}
		// The size is in whole gigabytes, for each card.
		gb := max(l.HostCache.Bytes/1e9/cardCount(l), 1)
		return []string{"--enable-hierarchical-cache", "--hicache-size", strconv.FormatUint(gb, 10)}
	},
}

// sglangNeedsRatio reports whether the cache can be sized only as a multiple of the one on the GPUs.
func sglangNeedsRatio(l Launch) bool { return l.Checkpoint.isModel("DeepseekV4") }

// pythonHostCacheNeed is what vLLM and SGLang have in common. unable holds parts of the names of architectures.
func pythonHostCacheNeed(l Launch, title string, unable ...string) hostcache.Need {
	const processBytes = 4 * hostcache.GiB
	need := hostcache.Need{
		// Both copy all that the GPUs cache to the host, so a smaller cache holds nothing more.
		UsefulBytes: max(gpuCacheBytes(l), hostcache.GiB),
		OtherBytes:  processBytes * cardCount(l),
	}
	if weights := flagBytes(l.Spec, hostcache.GiB, "--cpu-offload-gb"); weights != nil {
		need.OtherBytes += *weights * cardCount(l)
	}
	switch {
	case l.Checkpoint.isModel(unable...):
		need.Refusal = title + " cannot keep this model's cache there"
	case l.Checkpoint.Pools, l.Spec.HasFlag("--is-embedding"), l.Spec.FlagValue("--runner") == "pooling":
		need.Refusal = "it holds no conversations"
	case l.Spec.HostCacheGB != nil:
	case l.Spec.HasFlag("--nnodes"), l.Spec.FlagValue("--distributed-executor-backend") == "ray":
		need.Refusal = "the memory of its other machines is not known; set host_cache_gb to give it one"
	case l.Spec.HasFlag("--config"):
		need.Refusal = "its --config file may set one; set host_cache_gb if it does not"
	}
	return need
}

func cardCount(l Launch) uint64 {
	return uint64(max(len(l.Allocation.UUIDs()), parallelism(l.Spec)))
}

// gpuCacheBytes is about what the engine's GPUs have for the KV cache. It is 0 if that is not known.
func gpuCacheBytes(l Launch) uint64 {
	if l.Allocation == nil || l.Footprint.Weights == 0 {
		return 0
	}
	var all uint64
	for _, share := range l.Allocation.Shares {
		all += share.Bytes
	}
	// The engines leave about a tenth for activations and graphs.
	return placement.Minus(all-all/10, l.Footprint.Weights)
}

var llamaCacheFlags = []string{"-cram", "--cache-ram"}

var llamaHostCache = &hostCacheRules{
	ownFlags: llamaCacheFlags,
	need: func(l Launch) hostcache.Need {
		const llamaDefault = 8 * hostcache.GiB
		_, setByEnv := l.Spec.LookupEnv("LLAMA_ARG_CACHE_RAM")
		need := hostcache.Need{
			Fixed: flagBytes(l.Spec, mib, llamaCacheFlags...), SetByArgs: setByEnv && l.Spec.HostCacheGB == nil,
			UsualBytes: llamaDefault, UsefulBytes: 64 * mib, OtherBytes: placement.EngineOverhead, GrowsWithUse: true,
		}
		if l.Allocation == nil || l.Spec.HasFlag("-cmoe", "--cpu-moe", "-ncmoe", "--n-cpu-moe") {
			need.OtherBytes = cmp.Or(l.Footprint.Total, need.OtherBytes)
		}
		if llamaEmbedding(l).task != "" {
			need.Refusal = "it holds no conversations"
		}
		return need
	},
	args: func(l Launch) []string {
		return []string{"--cache-ram", strconv.FormatUint((l.HostCache.Bytes+mib-1)/mib, 10)}
	},
}
