package connect

import "launchpad/internal/cli/connect/settings"

var opencode = &Tool{
	Name: "opencode", Title: "OpenCode", format: settings.JSON, caVariable: "NODE_EXTRA_CA_CERTS",
	dirVariable: "XDG_CONFIG_HOME", dir: ".config", files: []string{"opencode/opencode.jsonc", "opencode/opencode.json"},
	edits: func(e Endpoint) []settings.Edit {
		ours := func(value any, path ...string) settings.Edit {
			return settings.Set(value, append([]string{"provider", provider}, path...)...)
		}
		edits := []settings.Edit{
			settings.Set(provider+"/"+e.Model, "model"),
			ours("@ai-sdk/openai-compatible", "npm"),
			ours("Launchpad", "name"),
			ours(e.URL+"/v1", "options", "baseURL"),
			ours(e.Key, "options", "apiKey"),
			ours(patience.Milliseconds(), "options", "headerTimeout"),
			ours(patience.Milliseconds(), "options", "chunkTimeout"),
			ours(e.Model, "models", e.Model, "name"),
		}
		if e.ContextTokens == 0 {
			return edits
		}
		return append(edits,
			ours(e.ContextTokens, "models", e.Model, "limit", "context"),
			ours(e.outputTokens(), "models", e.Model, "limit", "output"))
	},
}
