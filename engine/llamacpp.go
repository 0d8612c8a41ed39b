package engine

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/tidwall/gjson"

	"launchpad/engine/weights/install"
	"launchpad/internal/dialect"
)

var llamaDriver = driver{
	needs: "source", takes: programKeys,
	reserved: []string{"--host", "--port", "--api-key", "--api-key-file", "-a", "--alias", "-m", "--model", "--api-prefix"},
	program:  install.LlamaCpp, socket: true, kind: llamaServer, args: llamaArgs,
}

var llamaServer = &serverKind{
	name: LlamaCpp,
	profile: dialect.Profile{
		ReasoningField: "reasoning_content", Grammar: "llamacpp", BudgetField: "thinking_budget_tokens", StreamFields: `"timings_per_token":true`,
	},
	inspect: inspectLlama,
	count:   countByTemplate,
	batch:   4096,
	hangsUp: true,
}

func llamaArgs(spec Spec, weights string, at address) []string {
	args := []string{
		"--model", weights, "--alias", spec.Name, "--host", at.socket,
		"--jinja", "--metrics",
	}
	// With a number of slots given, each has a window of its own, so requests cannot run each other out of room.
	slots, tokens := llamaWindows(spec, func() int64 { return trainedWindow(weights) })
	if !spec.hasFlag(llamaSlotFlags...) {
		args = append(args, "--parallel", strconv.Itoa(slots))
	}
	if tokens > 0 && !spec.hasFlag(llamaContextFlags...) {
		args = append(args, "--ctx-size", strconv.FormatInt(tokens, 10))
	}
	return args
}

var llamaSlotFlags, llamaContextFlags = []string{"-np", "--parallel"}, []string{"-c", "--ctx-size"}

// llamaWindows is the number of slots, and the tokens that they have between
// them. With 0 tokens llama-server takes the most that the model and the memory allow.
func llamaWindows(spec Spec, trained func() int64) (slots int, tokens int64) {
	slots, _ = strconv.Atoi(spec.flagValue(llamaSlotFlags...))
	slots = cmp.Or(max(slots, 0), spec.MaxConcurrency)
	if spec.ContextTokens == 0 || spec.hasFlag(llamaContextFlags...) {
		tokens, _ = strconv.ParseInt(spec.flagValue(llamaContextFlags...), 10, 64)
		if tokens == 0 && slots > 1 {
			// It would split the model's window, which may leave each slot too little for an agent.
			const agentWindow = 32768
			if window := trained(); window < agentWindow*int64(slots) {
				tokens = min(window, agentWindow) * int64(slots)
			}
		}
		return max(slots, 1), tokens
	}
	slots = cmp.Or(slots, 2)
	return slots, spec.ContextTokens * int64(slots)
}

func inspectLlama(ctx context.Context, e *endpoint, f *facts) error {
	props, err := e.ask(ctx, "/props", nil)
	f.ContextTokens = cmp.Or(props.Get("default_generation_settings.n_ctx").Int(), f.ContextTokens)
	f.Concurrency = int(props.Get("total_slots").Int())
	f.Profile.Vision = props.Get("modalities.vision").Bool()
	return err
}

// countByTemplate has llama-server render the prompt, then tokenize it as it would for generation.
func countByTemplate(ctx context.Context, e *endpoint, chat []byte) (int64, error) {
	rendered, err := e.fetchUpTo(ctx, "/apply-template", chat, min(2*int64(len(chat))+templateBytes, maxAnswerBytes))
	if err != nil {
		return 0, err
	}
	prompt := gjson.GetBytes(rendered, "prompt")
	if !prompt.Exists() {
		return 0, ErrNoTokenizer
	}
	return e.tokenize(ctx, fmt.Appendf(nil, `{"add_special":true,"parse_special":true,"content":%s}`, prompt.Raw))
}
