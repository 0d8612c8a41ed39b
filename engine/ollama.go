package engine

import (
	"context"
	"encoding/json"
	"regexp"
	"strconv"
	"time"

	"launchpad/internal/dialect"
)

var ollamaServer = &serverKind{
	name:    "ollama",
	profile: dialect.Profile{ReasoningField: "reasoning"},
	inspect: inspectOllama,
	// It loads models on demand, and holds a tool call back until that is whole.
	patience: 10 * time.Minute,
}

var numCtx = regexp.MustCompile(`(?m)^num_ctx\s+(\d+)`)

// inspectOllama finds the window that Ollama cuts prompts to, which is seldom
// the model's own: that of the loaded model, else its num_ctx parameter, else
// Ollama's smallest default.
func inspectOllama(ctx context.Context, e *endpoint, f *facts) error {
	f.Truncates, f.Concurrency, f.ContextTokens, f.assumedContext = true, 4, 0, 4096
	running, err := e.ask(ctx, "/api/ps", nil)
	if err != nil && !isMissing(err) {
		return err
	}
	for _, model := range running.Get("models").Array() {
		if model.Get("name").Str == f.Profile.Model {
			f.ContextTokens = model.Get("context_length").Int()
		}
	}
	body, err := json.Marshal(map[string]string{"model": f.Profile.Model})
	if err != nil {
		return err
	}
	shown, err := e.ask(ctx, "/api/show", body)
	if m := numCtx.FindStringSubmatch(shown.Get("parameters").Str); m != nil && f.ContextTokens == 0 {
		f.ContextTokens, _ = strconv.ParseInt(m[1], 10, 32)
	}
	f.Profile.Vision = shown.Get(`capabilities.#(=="vision")`).Exists()
	return err
}
