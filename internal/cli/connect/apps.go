package connect

import (
	"fmt"
	"slices"
	"strings"
)

var claudeDesktop = &Tool{
	Name: "claude-desktop", Title: "Claude Desktop", anyWindow: true,
	text: func(e Endpoint) string {
		return fmt.Sprintf("Inference provider: Gateway\nGateway base URL: %s\nGateway API key: %s\nGateway auth scheme: bearer\n", e.URL, e.Key)
	},
	advice: func(e Endpoint) []string {
		lines := []string{"Choose Help > Troubleshooting > Enable Developer Mode. Then enter these under Developer > Configure Third-Party Inference."}
		if !strings.HasPrefix(e.URL, "https://") {
			lines = append(lines, "Claude Desktop asks for an https:// address, which this is not.")
		}
		return append(lines, trustAdvice(e)...)
	},
}

var openWebUI = &Tool{
	Name: "open-webui", Title: "Open WebUI", anyWindow: true, caVariable: "SSL_CERT_FILE",
	text: func(e Endpoint) string {
		api := e.URL + "/v1"
		variables := []string{"OPENAI_API_BASE_URL", api, "OPENAI_API_KEY", e.Key, "ENABLE_FORWARD_USER_INFO_HEADERS", "true"}
		if model := e.Helpers.Embedding; model != "" {
			variables = append(variables, "RAG_EMBEDDING_ENGINE", "openai", "RAG_EMBEDDING_MODEL", model, "RAG_OPENAI_API_BASE_URL", api, "RAG_OPENAI_API_KEY", e.Key)
		}
		if model := e.Helpers.Reranker; model != "" {
			variables = append(variables, "RAG_RERANKING_ENGINE", "external", "RAG_RERANKING_MODEL", model,
				"RAG_EXTERNAL_RERANKER_URL", api+"/rerank", "RAG_EXTERNAL_RERANKER_API_KEY", e.Key)
		}
		return exports(variables...)
	},
	advice: func(Endpoint) []string {
		return []string{
			"Open WebUI reads its connection from these at its first start. Later, enter it under Admin Panel > Settings > Connections.",
			"To see each person's usage, use a key whose end user header is X-OpenWebUI-User-Email.",
		}
	},
}

var openAISDK = &Tool{
	Name: "openai", Title: "OpenAI SDK", anyWindow: true, advice: sdkAdvice,
	text: func(e Endpoint) string { return exports("OPENAI_BASE_URL", e.URL+"/v1", "OPENAI_API_KEY", e.Key) },
}

var anthropicSDK = &Tool{
	Name: "anthropic", Title: "Anthropic SDK", anyWindow: true, advice: sdkAdvice,
	text: func(e Endpoint) string { return exports("ANTHROPIC_BASE_URL", e.URL, "ANTHROPIC_API_KEY", e.Key) },
}

func sdkAdvice(e Endpoint) []string {
	lines := []string{fmt.Sprintf("The SDK reads these from its environment. Ask it for the model %q.", e.Model)}
	if e.CAFile == "" {
		return lines
	}
	return append(lines, "Give your program the CA, in Python and in Node. Python then trusts no other:",
		export("SSL_CERT_FILE", e.CAFile), export("NODE_EXTRA_CA_CERTS", e.CAFile))
}

// exports returns the shell lines that set some variables. It takes names and values in turn.
func exports(variables ...string) string {
	var lines strings.Builder
	for pair := range slices.Chunk(variables, 2) {
		lines.WriteString(export(pair[0], pair[1]) + "\n")
	}
	return lines.String()
}
