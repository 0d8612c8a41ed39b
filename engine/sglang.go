package engine

import (
	"cmp"
	"context"
	"strconv"

	"launchpad/engine/weights/install"
	"launchpad/internal/dialect"
)

var sglangDriver = driver{
	needs: "source", takes: programKeys,
	reserved: []string{"--host", "--port", "--api-key", "--served-model-name", "--model", "--model-path"},
	program:  install.SGLang, kind: sglangServer, args: sglangArgs,
}

var sglangServer = &serverKind{
	name: SGLang,
	profile: dialect.Profile{
		ReasoningField: "reasoning_content", Grammar: "xgrammar", Salts: true, TrustsTokenIDs: true, StreamOptions: continuousUsage,
	},
	inspect: inspectSGLang,
	count:   countByChat, needsGPU: true, preempts: true,
}

func sglangArgs(spec Spec, weights string, at address) []string {
	args := []string{
		"serve", "--model-path", weights, "--served-model-name", spec.Name,
		"--host", loopback, "--port", at.port, "--api-key", at.key,
		"--enable-cache-report", "--enable-metrics",
	}
	for _, parser := range []string{"--tool-call-parser", "--reasoning-parser"} {
		if !spec.hasFlag(parser) {
			args = append(args, parser, "auto")
		}
	}
	if spec.ContextTokens > 0 {
		args = append(args, "--context-length", strconv.FormatInt(spec.ContextTokens, 10))
	}
	if spec.MaxConcurrency > 0 {
		args = append(args, "--max-running-requests", strconv.Itoa(spec.MaxConcurrency))
	}
	if c := at.claim; c != nil {
		if len(c.seats) > 1 && spec.parallelism() == 1 {
			args = append(args, "--tp-size", strconv.Itoa(len(c.seats)))
		}
		if spec.MemoryGB > 0 {
			// Its fraction is of the memory that it finds free, and leaves out activations and graphs.
			const static = 0.85
			share := 1.0
			for _, s := range c.seats {
				share = min(share, float64(s.bytes)/float64(cmp.Or(at.free[s.uuid], s.total)))
			}
			args = append(args, "--mem-fraction-static", formatShare(share*static))
		}
	}
	return args
}

func inspectSGLang(ctx context.Context, e *endpoint, f *facts) error {
	info, err := e.ask(ctx, "/server_info", nil)
	f.Concurrency = int(info.Get("max_running_requests").Int())
	// A KV pool smaller than the model's window is the real limit.
	if pool := info.Get("max_total_num_tokens").Int(); pool > 0 {
		f.ContextTokens = min(pool, cmp.Or(f.ContextTokens, pool))
	}
	return err
}
