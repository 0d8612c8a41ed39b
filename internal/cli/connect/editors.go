package connect

import (
	"cmp"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"launchpad/internal/cli/connect/settings"
)

// autocompleteTokens is the most that an editor asks for in one suggestion.
const autocompleteTokens = 256

// Helpers are the models that an editor uses beside the one that it chats with. Each may be "".
type Helpers struct{ Autocomplete, Embedding, Reranker string }

// Consider takes a model for the job that it can do, unless an earlier one has it.
func (h *Helpers) Consider(m Model) {
	switch {
	case m.Task == "embedding":
		h.Embedding = cmp.Or(h.Embedding, m.ID)
	case m.Task == "rerank":
		h.Reranker = cmp.Or(h.Reranker, m.ID)
	case m.FillsMiddle:
		h.Autocomplete = cmp.Or(h.Autocomplete, m.ID)
	}
}

func (e Endpoint) autocompleteModel() string { return cmp.Or(e.Helpers.Autocomplete, e.Model) }

func autocompleteAdvice(e Endpoint) []string {
	if e.Helpers.Autocomplete != "" {
		return nil
	}
	return []string{"No model here is known to fill in the middle of a text, so autocomplete may be poor."}
}

// trustAdvice is for a program that trusts only the CAs of its operating system.
func trustAdvice(e Endpoint) []string {
	if e.CAFile == "" {
		return nil
	}
	return []string{"Add " + e.CAFile + " to the certificates that your operating system trusts."}
}

// Continue reads every file in its models folder, so we keep one of our own there.
var continueDev = &Tool{
	Name: "continue", Title: "Continue", format: settings.Own,
	dirVariable: "CONTINUE_GLOBAL_DIR", dir: ".continue", files: []string{"models/launchpad.yaml"},
	edits: func(e Endpoint) []settings.Edit { return []settings.Edit{settings.Set(continueFile(e))} },
	advice: func(e Endpoint) []string {
		if strings.HasPrefix(e.CAFile, "~") {
			return append(autocompleteAdvice(e), "Write caBundlePath in full, without the ~.")
		}
		return autocompleteAdvice(e)
	},
}

type continueModel struct {
	Name         string            `yaml:"name"`
	Provider     string            `yaml:"provider"`
	Model        string            `yaml:"model"`
	APIBase      string            `yaml:"apiBase"`
	APIKey       string            `yaml:"apiKey"`
	Roles        []string          `yaml:"roles,flow"`
	Capabilities []string          `yaml:"capabilities,flow,omitempty"`
	Completion   map[string]int64  `yaml:"defaultCompletionOptions,omitempty"`
	Request      map[string]string `yaml:"requestOptions,omitempty"`
}

func continueFile(e Endpoint) string {
	entry := func(model string, roles ...string) continueModel {
		m := continueModel{Name: model + " (" + roles[0] + ")", Provider: "openai", Model: model, APIBase: e.URL + "/v1/", APIKey: e.Key, Roles: roles}
		if e.CAFile != "" {
			m.Request = map[string]string{"caBundlePath": e.CAFile}
		}
		return m
	}
	chat := entry(e.Model, "chat", "edit", "apply")
	chat.Capabilities = []string{"tool_use"}
	if e.ContextTokens > 0 {
		chat.Completion = map[string]int64{"contextLength": e.ContextTokens, "maxTokens": e.outputTokens()}
	}
	autocomplete := entry(e.autocompleteModel(), "autocomplete")
	autocomplete.Completion = map[string]int64{"maxTokens": autocompleteTokens}
	models := []continueModel{chat, autocomplete}
	if e.Helpers.Embedding != "" {
		models = append(models, entry(e.Helpers.Embedding, "embed"))
	}
	if e.Helpers.Reranker != "" {
		models = append(models, entry(e.Helpers.Reranker, "rerank"))
	}
	list, _ := yaml.Marshal(map[string]any{"models": models}) // These values cannot fail to marshal.
	return "name: Launchpad\nversion: 1.0.0\nschema: v1\n" + string(list)
}

var zed = &Tool{
	Name: "zed", Title: "Zed", format: settings.JSON,
	dirVariable: "XDG_CONFIG_HOME", dir: ".config", files: []string{"zed/settings.json"},
	edits: func(e Endpoint) []settings.Edit {
		const assumedWindow = 32_768 // Zed must be given one.
		model := map[string]any{"name": e.Model, "max_tokens": cmp.Or(e.ContextTokens, assumedWindow)}
		if e.ContextTokens > 0 {
			model["max_output_tokens"] = e.outputTokens()
		}
		const predictions, compatible = "edit_predictions", "open_ai_compatible_api"
		return []settings.Edit{
			settings.Set(e.URL+"/v1", "language_models", "openai_compatible", "Launchpad", "api_url"),
			settings.Set([]any{model}, "language_models", "openai_compatible", "Launchpad", "available_models"),
			settings.Set("Launchpad", "agent", "default_model", "provider"),
			settings.Set(e.Model, "agent", "default_model", "model"),
			settings.Set(compatible, predictions, "provider"),
			settings.Set(e.URL+"/v1/completions", predictions, compatible, "api_url"),
			settings.Set(e.autocompleteModel(), predictions, compatible, "model"),
			// Launchpad turns this form into the model's own.
			settings.Set("qwen", predictions, compatible, "prompt_format"),
			settings.Set(int64(autocompleteTokens), predictions, compatible, "max_output_tokens"),
		}
	},
	advice: func(e Endpoint) []string {
		return append(append(autocompleteAdvice(e), trustAdvice(e)...),
			"Zed keeps keys out of its settings. Paste yours into its AI settings, or add this to your shell profile:",
			export("LAUNCHPAD_API_KEY", e.Key), export("ZED_OPEN_AI_COMPATIBLE_EDIT_PREDICTION_API_KEY", e.Key))
	},
}

var cline = &Tool{
	Name: "cline", Title: "Cline", caVariable: "NODE_EXTRA_CA_CERTS",
	text: func(e Endpoint) string {
		text := fmt.Sprintf("API Provider: OpenAI Compatible\nBase URL: %s/v1\nAPI Key: %s\nModel ID: %s\n", e.URL, e.Key, e.Model)
		if e.ContextTokens == 0 {
			return text
		}
		return text + fmt.Sprintf("Context Window Size: %d\nMax Output Tokens: %d\n", e.ContextTokens, e.outputTokens())
	},
	advice: func(Endpoint) []string { return []string{"Enter these in Cline's settings, under API Configuration."} },
}
