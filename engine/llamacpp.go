package engine

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"launchpad/internal/dialect"
	"launchpad/internal/install"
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
}

func llamaArgs(spec Spec, weights string, at address) []string {
	args := []string{
		"--model", weights, "--alias", spec.Name, "--host", at.socket,
		"--jinja", "--metrics",
	}
	switch {
	case spec.ContextTokens > 0 && !spec.hasFlag("-c", "--ctx-size", "-np", "--parallel"):
		// Each slot gets a whole window, so that requests cannot run each other out of room.
		slots := cmp.Or(spec.MaxConcurrency, 2)
		args = append(args, "--parallel", strconv.Itoa(slots),
			"--ctx-size", strconv.FormatInt(spec.ContextTokens*int64(slots), 10))
	case spec.MaxConcurrency > 0:
		args = append(args, "--parallel", strconv.Itoa(spec.MaxConcurrency), "--kv-unified")
	}
	return args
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
	rendered, err := e.ask(ctx, "/apply-template", chat)
	if err != nil {
		return 0, err
	}
	prompt := rendered.Get("prompt")
	if !prompt.Exists() {
		return 0, ErrNoTokenizer
	}
	answer, err := e.ask(ctx, "/tokenize", fmt.Appendf(nil, `{"add_special":true,"parse_special":true,"content":%s}`, prompt.Raw))
	return answer.Get("tokens.#").Int(), err
}
