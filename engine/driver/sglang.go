package driver

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"launchpad/engine/placement"
	"launchpad/engine/process"
	"launchpad/engine/spec"
	"launchpad/engine/weights/hub"
	"launchpad/engine/weights/install"
	"launchpad/internal/base/problem"
	"launchpad/internal/dialect"
)

// SGLang is the name of the SGLang engine.
const SGLang = "sglang"

var sglangDriver = &Driver{
	Name:    SGLang,
	Title:   "SGLang",
	Package: &install.SGLang,
	Server:  sglangServer,

	EightBitCache: &Tuning{Flags: []string{"--kv-cache-dtype"}, Args: "--kv-cache-dtype fp8_e4m3"},

	requiredKey:   "source",
	optionalKeys:  packageKeys,
	reservedFlags: []string{"--host", "--port", "--api-key", "--served-model-name", "--model", "--model-path"},
	tuningFlags: strings.Fields(`--context-length --max-running-requests --max-total-tokens --chunked-prefill-size
		--mem-fraction-static --tp-size --tensor-parallel-size --pp-size --dp-size --ep-size
		--dtype --kv-cache-dtype --quantization --page-size --schedule-policy --attention-backend --random-seed
		--tool-call-parser --reasoning-parser --is-embedding`),
	validate: validateSGLang,

	weightFormat:     hub.Safetensors,
	downloadsWeights: true,
	footprint:        safetensorsFootprint,
	demand:           sglangDemand,

	args:         sglangArgs,
	hostCache:    sglangHostCache,
	inheritedEnv: pythonEnv,
	gpusByIndex:  true,
}

var sglangServer = &Server{
	Name:        SGLang,
	NeedsGPU:    true,
	Preempts:    true,
	CacheAdvice: "start SGLang with --enable-cache-report",

	profile: dialect.Profile{
		ReasoningField: "reasoning_content", Grammar: "xgrammar", Salts: true, TrustsTokenIDs: true, IgnoresSuffix: true,
		StreamOptions: continuousUsage,
	},
	inspect: inspectSGLang,
	count:   countByChat,
	metrics: map[string]metricRole{
		"sglang:num_running_reqs":          runningRequests,
		"sglang:num_queue_reqs":            waitingRequests,
		"sglang:token_usage":               kvCacheUse,
		"sglang:max_total_num_tokens":      cacheTokens,
		"sglang:hicache_host_total_tokens": hostCacheTokens,
		"sglang:realtime_tokens_total":     workCounter,
		"sglang:generation_tokens_total":   outputCounter,
	},
}

func validateSGLang(s spec.Spec) error {
	if strings.Contains(s.Name, ":") {
		return problem.Invalid("name", "SGLang does not take a colon in a model's name")
	}
	return validatePython(s)
}

func sglangDemand(s spec.Spec, size placement.Footprint, asked placement.Demand) placement.Demand {
	d := pythonDemand(s, size, asked)
	// Its fraction is of the memory that it finds free, so it can start on a card that is partly used.
	d.Optional = d.Fraction > 0 && !d.Explicit
	return d
}

func sglangArgs(l Launch) []string {
	s := l.Spec
	args := []string{
		"serve", "--model-path", l.Weights, "--served-model-name", s.Name,
		"--host", process.Loopback, "--port", l.Port, "--api-key", l.Key,
		"--enable-cache-report", "--enable-metrics",
	}
	for _, parser := range []string{"--tool-call-parser", "--reasoning-parser"} {
		if !s.HasFlag(parser) {
			args = append(args, parser, "auto")
		}
	}
	if s.ContextTokens > 0 {
		args = append(args, "--context-length", strconv.FormatInt(s.ContextTokens, 10))
	}
	if s.MaxConcurrency > 0 {
		args = append(args, "--max-running-requests", strconv.Itoa(s.MaxConcurrency))
	}
	if needsTensorParallel(l) {
		args = append(args, "--tp-size", strconv.Itoa(len(l.Allocation.Shares)))
	}
	if l.Allocation != nil && s.MemoryGB > 0 {
		args = append(args, "--mem-fraction-static", formatFraction(sglangStaticFraction(l)))
	}
	return args
}

// sglangStaticFraction is the part of the free memory for weights and cache.
// Activations and graphs take the rest of the engine's share.
func sglangStaticFraction(l Launch) float64 {
	const staticPart = 0.85
	fraction := 1.0
	for _, share := range l.Allocation.Shares {
		free := cmp.Or(l.FreeBytes[share.UUID], share.CardBytes)
		fraction = min(fraction, float64(share.Bytes)/float64(free))
	}
	return fraction * staticPart
}

func inspectSGLang(ctx context.Context, c *Client, f *Facts) error {
	info, err := c.Ask(ctx, "/server_info", nil)
	f.Concurrency = int(info.Get("max_running_requests").Int())
	// A KV pool that is smaller than the model's window is the real limit.
	if pool := info.Get("max_total_num_tokens").Int(); pool > 0 {
		f.ContextTokens = min(pool, cmp.Or(f.ContextTokens, pool))
	}
	if err != nil {
		return err
	}
	f.HostCache = f.HostCache || info.Get("enable_hierarchical_cache").Bool()
	learnInfill(ctx, c, f)
	model, err := c.Ask(ctx, "/model_info", nil)
	if sees := model.Get("has_image_understanding"); sees.Exists() {
		f.Profile.Vision = sees.Bool()
	}
	return err
}
