package connect

import "launchpad/internal/cli/connect/settings"

var opencode = &Tool{
	Name: "opencode", Title: "OpenCode", format: settings.JSON, caVariable: "NODE_EXTRA_CA_CERTS", refusesAddressConstraints: true,
	dirVariable: "XDG_CONFIG_HOME", dir: ".config", files: []string{"opencode/opencode.jsonc", "opencode/opencode.json"},
	edits: func(e Endpoint) []settings.Edit {
		setOurs := func(value any, path ...string) settings.Edit {
			return settings.Set(value, append([]string{"provider", provider}, path...)...)
		}
		edits := []settings.Edit{
			settings.Set(provider+"/"+e.Model, "model"),
			setOurs("@ai-sdk/openai-compatible", "npm"),
			setOurs("Launchpad", "name"),
			setOurs(e.URL+"/v1", "options", "baseURL"),
			setOurs(e.Key, "options", "apiKey"),
			setOurs(agentTimeout.Milliseconds(), "options", "headerTimeout"),
			setOurs(agentTimeout.Milliseconds(), "options", "chunkTimeout"),
			setOurs(e.Model, "models", e.Model, "name"),
		}
		if e.ContextTokens == 0 {
			return edits
		}
		return append(edits,
			setOurs(e.ContextTokens, "models", e.Model, "limit", "context"),
			setOurs(e.outputTokens(), "models", e.Model, "limit", "output"))
	},
}
