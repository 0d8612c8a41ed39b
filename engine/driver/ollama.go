package driver

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/engine/driver/chattemplate"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/completions"
)

// ollamaLoadTimeout is about the longest that Ollama takes to load a model.
const ollamaLoadTimeout = 10 * time.Minute

// ollamaServer has no driver, so it is met only as a command or an attached engine.
var ollamaServer = &Server{
	Name: "ollama",
	// It loads models on demand, and holds a tool call back until that is whole.
	ExtraHangTimeout: ollamaLoadTimeout,

	profile:   dialect.Profile{ReasoningField: "reasoning", EffortOnly: true},
	recognise: isOllama,
	inspect:   inspectOllama,
}

func isOllama(ctx context.Context, c *Client) (bool, error) {
	answer, err := c.Ask(ctx, "/api/version", nil)
	return answer.Get("version").Exists(), err
}

func inspectOllama(ctx context.Context, c *Client, f *Facts) error {
	f.Truncates = true
	f.Concurrency = 4
	f.AssumedContextTokens = 4096 // This is Ollama's smallest default.

	naming, err := json.Marshal(map[string]string{"model": f.Profile.Model})
	if err != nil {
		return err
	}
	shown, err := c.Ask(ctx, "/api/show", naming)
	if err != nil && !IsMissing(err) {
		return err
	}
	f.Profile.Vision = ollamaCan(shown, "vision")
	if ollamaCan(shown, "insert") {
		f.Profile.Infill = completions.NativeInfill
	}
	if ollamaCan(shown, "embedding") {
		f.Profile.Task = dialect.Embedding
	}
	switch {
	case shown.Get("details.family").Str == "gptoss": // It has levels, and cannot stop thinking.
		f.Profile.Efforts = chattemplate.NearestEfforts(chattemplate.UsualLevels)
	case ollamaCan(shown, "thinking"):
		f.Profile.Efforts = map[string]string{chattemplate.NoEffort: chattemplate.NoEffort}
	}
	return learnOllamaWindow(ctx, c, f, shown, naming)
}

func ollamaCan(shown gjson.Result, capability string) bool {
	return shown.Get(`capabilities.#(=="` + capability + `")`).Exists()
}

var numCtx = regexp.MustCompile(`(?m)^num_ctx\s+(\d+)`)

// learnOllamaWindow finds the window that Ollama cuts prompts to, which is
// seldom the model's own. Ollama tells it only while the model is loaded. So the
// model is loaded once, and its window is kept after Ollama has unloaded it.
func learnOllamaWindow(ctx context.Context, c *Client, f *Facts, shown gjson.Result, naming []byte) error {
	if earlier := c.earlierFacts(f); earlier != nil {
		f.loadedWindow = earlier.loadedWindow
	} else {
		loadOllamaModel(ctx, c, shown, naming)
	}
	running, err := c.Ask(ctx, "/api/ps", nil)
	for _, model := range running.Get("models").Array() {
		if model.Get("name").Str == f.Profile.Model {
			f.loadedWindow = cmp.Or(max(model.Get("context_length").Int(), 0), f.loadedWindow)
		}
	}
	var parameter int64
	if match := numCtx.FindStringSubmatch(shown.Get("parameters").Str); match != nil {
		parameter, _ = strconv.ParseInt(match[1], 10, 32)
	}
	f.ContextTokens = cmp.Or(f.loadedWindow, parameter)
	return err
}

// loadOllamaModel sends a request with no prompt. If that fails, the first real request loads the model or says why it cannot.
func loadOllamaModel(ctx context.Context, c *Client, shown gjson.Result, naming []byte) {
	ctx, cancel := context.WithTimeout(ctx, ollamaLoadTimeout)
	defer cancel()
	path := "/api/generate"
	if ollamaCan(shown, "embedding") {
		path = "/api/embed"
	}
	_, _ = c.Fetch(ctx, path, naming)
}
