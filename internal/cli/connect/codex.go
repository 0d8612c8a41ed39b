package connect

import "launchpad/internal/cli/connect/settings"

// provider is our name in the agents' settings.
const provider = "launchpad"

var codex = &Tool{
	Name: "codex", Title: "Codex", format: settings.TOML, caVariable: "CODEX_CA_CERTIFICATE",
	dirVariable: "CODEX_HOME", dir: ".codex", files: []string{"config.toml"},
	edits: func(e Endpoint) []settings.Edit {
		setOurs := func(key string, value any) settings.Edit {
			return settings.Set(value, "model_providers", provider, key)
		}
		edits := []settings.Edit{
			settings.Set(e.Model, "model"),
			settings.Set(provider, "model_provider"),
			settings.Set(e.ifWindowKnown(e.ContextTokens), "model_context_window"),
			settings.Set(e.ifWindowKnown(e.compactAt()), "model_auto_compact_token_limit"),
			setOurs("name", "Launchpad"),
			setOurs("base_url", e.URL+"/v1"),
			setOurs("wire_api", "responses"),
			setOurs("experimental_bearer_token", e.Key),
			setOurs("env_key", nil), // Codex would prefer it to the key above.
			setOurs("stream_idle_timeout_ms", agentTimeout.Milliseconds()),
		}
		switch {
		case e.Offer == nil:
			return edits
		case e.Offer.Chosen.WebSearch:
			return append(edits, settings.Set("live", "web_search"))
		}
		return append(edits, settings.Set("disabled", "web_search"))
	},
}
