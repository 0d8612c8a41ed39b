package provider

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/completions"
	"launchpad/internal/dialect/embeddings"
	"launchpad/internal/dialect/rerank"
)

// EmbeddingsServer is the dialect that a request for embeddings is sent in.
func (m *Model) EmbeddingsServer() dialect.Server {
	if m.at.Kind == Anthropic {
		return noRoute{embeddings.Server{}, "this model does not make embeddings"}
	}
	return server{embeddings.Server{}, m}
}

// CompletionsServer is the dialect that a request for a completion is sent in.
func (m *Model) CompletionsServer() dialect.Server {
	if m.at.Kind != OpenAI && m.at.Kind != Compatible {
		return noRoute{completions.Server{}, "this model does not make completions"}
	}
	return server{completions.Server{API: chatAPIs[m.at.Kind]}, m}
}

// RerankServer is the dialect that a request to rerank is sent in.
func (m *Model) RerankServer() dialect.Server {
	if m.at.Kind != Compatible {
		return noRoute{rerank.Server{}, "this model does not rerank"}
	}
	return server{rerank.Server{}, m}
}

// noRoute refuses every request, for a provider that has no such route.
type noRoute struct {
	dialect.Server
	refusal string
}

func (n noRoute) Check(*dialect.Request) (dialect.Fit, error) {
	return dialect.Fit{}, dialect.BadRequest("%s", n.refusal)
}
