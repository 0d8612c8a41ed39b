package connect

import "launchpad/internal/cli/connect/settings"

// provider is our name in the agents' settings.
const provider = "launchpad"

var codex = &Tool{
	Name: "codex", Title: "Codex", format: settings.TOML, caVariable: "CODEX_CA_CERTIFICATE",
	dirVariable: "CODEX_HOME", dir: ".codex", files: []string{"config.toml"},
	edits: func(e Endpoint) []settings.Edit {
		ours := func(key string, value any) settings.Edit {
			return settings.Set(value, "model_providers", provider, key)
		}
		return []settings.Edit{
			settings.Set(e.Model, "model"),
			settings.Set(provider, "model_provider"),
			settings.Set(e.ifKnown(e.ContextTokens), "model_context_window"),
			settings.Set(e.ifKnown(e.compactAt()), "model_auto_compact_token_limit"),
			ours("name", "Launchpad"),
			ours("base_url", e.URL+"/v1"),
			ours("wire_api", "responses"),
			ours("experimental_bearer_token", e.Key),
			ours("env_key", nil), // it would win over the key
			ours("stream_idle_timeout_ms", patience.Milliseconds()),
		}
	},
}
