package engine

import (
	"context"
	"math"
	"strconv"

	"github.com/tidwall/gjson"

	"launchpad/configs"
	"launchpad/engine/weights/install"
	"launchpad/internal/dialect"
)

const continuousUsage = `"continuous_usage_stats":true`

var vllmDriver = driver{
	needs: "source", takes: programKeys,
	reserved: []string{"--host", "--port", "--uds", "--api-key", "--served-model-name", "--model"},
	program:  install.VLLM, socket: true, kind: vllmServer, args: vllmArgs,
}

var vllmServer = &serverKind{
	name:    VLLM,
	profile: dialect.Profile{ReasoningField: "reasoning", Grammar: "xgrammar", Salts: true, StreamOptions: continuousUsage},
	count:   countByChat, needsGPU: true, preempts: true,
}

func vllmArgs(spec Spec, weights string, at address) []string {
	args := []string{
		"serve", weights, "--served-model-name", spec.Name, "--uds", at.socket,
		"--enable-prompt-tokens-details", "--disable-uvicorn-access-log", "--enable-auto-tool-choice",
	}
	tools, reasoning := configs.VLLMParsers(spec.Source)
	if !spec.hasFlag("--tool-call-parser") {
		args = append(args, "--tool-call-parser", tools)
	}
	if reasoning != "" && !spec.hasFlag("--reasoning-parser") {
		args = append(args, "--reasoning-parser", reasoning)
	}
	switch {
	case spec.hasFlag("--max-model-len", "--config"):
	case spec.ContextTokens > 0:
		args = append(args, "--max-model-len", strconv.FormatInt(spec.ContextTokens, 10))
	default:
		args = append(args, "--max-model-len", "auto") // the largest that fits
	}
	if spec.MaxConcurrency > 0 {
		args = append(args, "--max-num-seqs", strconv.Itoa(spec.MaxConcurrency))
	}
	if c := at.claim; c != nil {
		if len(c.seats) > 1 && spec.parallelism() == 1 {
			args = append(args, "--tensor-parallel-size", strconv.Itoa(len(c.seats)))
		}
		share := 1.0
		for _, s := range c.seats {
			share = min(share, float64(s.bytes)/float64(s.total))
		}
		// Its own default is for a card that nothing else uses.
		if spec.MemoryGB > 0 {
			args = append(args, "--gpu-memory-utilization", formatShare(share))
		} else if c.whole && share < 0.95 {
			args = append(args, "--gpu-memory-utilization", formatShare(share*0.95))
		}
	}
	return args
}

func formatShare(share float64) string {
	return strconv.FormatFloat(math.Floor(share*1000)/1000, 'f', -1, 64)
}

// countByChat asks a /tokenize that takes messages and tools.
func countByChat(ctx context.Context, e *endpoint, chat []byte) (int64, error) {
	body := append(make([]byte, 0, len(chat)), '{')
	for key, value := range gjson.ParseBytes(chat).ForEach {
		switch key.Str {
		case "model", "messages", "tools", "reasoning_effort", "chat_template_kwargs", "add_generation_prompt", "continue_final_message":
			if len(body) > 1 {
				body = append(body, ',')
			}
			body = append(append(append(body, key.Raw...), ':'), value.Raw...)
		}
	}
	return e.tokenize(ctx, append(body, '}'))
}
