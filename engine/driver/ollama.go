package driver

import (
	"context"
	"encoding/json"
	"regexp"
	"strconv"
	"time"

	"launchpad/internal/dialect"
)

// ollamaServer has no driver, so it is met only as a command or an attached engine.
var ollamaServer = &Server{
	Name: "ollama",
	// It loads models on demand, and holds a tool call back until that is whole.
	ExtraHangTimeout: 10 * time.Minute,

	profile:   dialect.Profile{ReasoningField: "reasoning"},
	recognise: isOllama,
	inspect:   inspectOllama,
}

func isOllama(ctx context.Context, c *Client) (bool, error) {
	answer, err := c.Ask(ctx, "/api/version", nil)
	return answer.Get("version").Exists(), err
}

var numCtx = regexp.MustCompile(`(?m)^num_ctx\s+(\d+)`)

// inspectOllama finds the window that Ollama cuts prompts to, which is seldom
// the model's own. It is that of the loaded model, or else the model's num_ctx
// parameter, or else Ollama's smallest default.
func inspectOllama(ctx context.Context, c *Client, f *Facts) error {
	f.Truncates = true
	f.Concurrency = 4
	f.ContextTokens = 0
	f.AssumedContextTokens = 4096

	running, err := c.Ask(ctx, "/api/ps", nil)
	if err != nil && !IsMissing(err) {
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
	shown, err := c.Ask(ctx, "/api/show", body)
	if match := numCtx.FindStringSubmatch(shown.Get("parameters").Str); match != nil && f.ContextTokens == 0 {
		f.ContextTokens, _ = strconv.ParseInt(match[1], 10, 32)
	}
	f.Profile.Vision = shown.Get(`capabilities.#(=="vision")`).Exists()
	return err
}
