package driver

import (
	"cmp"
	"strconv"
	"strings"

	"launchpad/engine/weights/hub"
	"launchpad/engine/weights/install"
	"launchpad/internal/dialect"
)

// VLLM is the name of the vLLM engine.
const VLLM = "vllm"

var vllmDriver = &Driver{
	Name:    VLLM,
	Title:   "vLLM",
	Package: &install.VLLM,
	Server:  vllmServer,

	EightBitCache: &Tuning{Flags: []string{"--kv-cache-dtype"}, Args: "--kv-cache-dtype fp8"},

	requiredKey:   "source",
	optionalKeys:  packageKeys,
	reservedFlags: []string{"--host", "--port", "--uds", "--api-key", "--served-model-name", "--model"},
	tuningFlags: strings.Fields(`--max-model-len --max-num-seqs --max-num-batched-tokens --gpu-memory-utilization
		--tensor-parallel-size -tp --pipeline-parallel-size -pp --data-parallel-size -dp --enable-expert-parallel
		--dtype --kv-cache-dtype --quantization --block-size --cpu-offload-gb --enforce-eager --seed
		--enable-prefix-caching --no-enable-prefix-caching --enable-chunked-prefill --async-scheduling
		--tool-call-parser --reasoning-parser --limit-mm-per-prompt --language-model-only --runner --convert
		--moe-backend --no-enable-flashinfer-autotune`),
	validate: validatePython,

	weightFormat:     hub.Safetensors,
	downloadsWeights: true,
	footprint:        safetensorsFootprint,
	demand:           pythonDemand,

	usesSocket:   true,
	args:         vllmArgs,
	hostCache:    vllmHostCache,
	inheritedEnv: vllmEnv,
}

var vllmServer = &Server{
	Name:        VLLM,
	NeedsGPU:    true,
	Preempts:    true,
	CacheAdvice: "start vLLM with --enable-prompt-tokens-details, and without --no-enable-prefix-caching",

	profile: dialect.Profile{ReasoningField: "reasoning", Grammar: "xgrammar", Salts: true, MaxStops: 4, StreamOptions: continuousUsage},
	inspect: inspectVLLM,
	count:   countByChat,
	metrics: map[string]metricRole{
		"vllm:num_requests_running":    runningRequests,
		"vllm:num_requests_waiting":    waitingRequests,
		"vllm:kv_cache_usage_perc":     kvCacheUse,
		"vllm:gpu_cache_usage_perc":    kvCacheUse,
		"vllm:cache_config_info":       cacheConfig,
		"vllm:kv_offload_config_info":  hostCacheConfig,
		"vllm:prompt_tokens_total":     workCounter,
		"vllm:generation_tokens_total": workCounter | outputCounter,
	},
}

// vllmMaxStops is how many stop sequences a vLLM that we start takes. Its own limit is 4, and editors send a dozen.
const vllmMaxStops = 128

func vllmEnv(l Launch) []string {
	return append(pythonEnv(l), "VLLM_MAX_STOP_STRINGS="+strconv.Itoa(vllmMaxStops))
}

func vllmArgs(l Launch) []string {
	s := l.Spec
	args := []string{
		"serve", l.Weights, "--served-model-name", s.Name, "--uds", l.Socket,
		"--enable-prompt-tokens-details", "--disable-uvicorn-access-log", "--enable-auto-tool-choice",
	}
	family := l.Checkpoint.family()
	if !s.HasFlag("--tool-call-parser") {
		// Without a parser vLLM refuses every request that has tools, so an unknown syntax gets the most common.
		args = append(args, "--tool-call-parser", cmp.Or(family.tools, "hermes"))
	}
	if family.reasoning != "" && !s.HasFlag("--reasoning-parser") {
		args = append(args, "--reasoning-parser", family.reasoning)
	}
	if !s.HasFlag("--max-model-len", "--config") {
		window := "auto" // This is the largest that fits.
		if s.ContextTokens > 0 {
			window = strconv.FormatInt(s.ContextTokens, 10)
		}
		args = append(args, "--max-model-len", window)
	}
	if s.MaxConcurrency > 0 {
		args = append(args, "--max-num-seqs", strconv.Itoa(s.MaxConcurrency))
	}
	if needsTensorParallel(l) {
		args = append(args, "--tensor-parallel-size", strconv.Itoa(len(l.Allocation.Shares)))
	}
	return append(args, vllmMemoryArgs(l)...)
}

// LacksToolParser reports whether a launch's model takes tools, in a syntax for which no parser is known.
func (l Launch) LacksToolParser() bool {
	family := l.Checkpoint.family()
	chosen := l.Spec.HasFlag("--tool-call-parser") || family.tools != "" && !family.guessed
	return l.Spec.Engine == VLLM && l.Checkpoint.Template.TakesTools() && !chosen
}

// vllmMemoryArgs keeps vLLM within its allocation. Its own default suits only a card that nothing else uses.
func vllmMemoryArgs(l Launch) []string {
	if l.Allocation == nil {
		return nil
	}
	fraction := 1.0
	for _, share := range l.Allocation.Shares {
		fraction = min(fraction, float64(share.Bytes)/float64(share.CardBytes))
	}
	const nearlyAll = 0.95
	switch {
	case l.Spec.MemoryGB > 0:
		return []string{"--gpu-memory-utilization", formatFraction(fraction)}
	case l.Allocation.Whole && fraction < nearlyAll:
		return []string{"--gpu-memory-utilization", formatFraction(fraction * nearlyAll)}
	}
	return nil
}
