package endpoint

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/rerank"
	"launchpad/internal/gateway/prompt"
	"launchpad/internal/provider"
)

// Rerank takes a query and documents, and answers with a score for each document.
var Rerank Endpoint = reranking{}

// pairAllowance covers the tokens of the instructions that some models put around a query and a document.
const pairAllowance = 256

type reranking struct{}

func (reranking) Codec() dialect.Codec { return rerank.Codec{} }

func (reranking) EngineServer() dialect.Server { return rerank.Server{} }

func (reranking) ProviderServer(model *provider.Model, _ *dialect.Request) dialect.Server {
	return model.RerankServer()
}

// Measure counts the query once for each document, since the model reads them in pairs.
func (reranking) Measure(req *dialect.Request, _ prompt.Turn) prompt.Size {
	query, documents := rerank.Texts(req)
	pairs := int64(len(documents))
	repeatedBytes := (pairs - 1) * int64(len(query))
	size := prompt.MeasurePlain(req)
	size.Likely += dialect.LikelyTokens(repeatedBytes)
	size.High += repeatedBytes / 3
	size.Bound += repeatedBytes + pairs*pairAllowance
	return size
}

func (reranking) Generates() bool { return false }

func (reranking) Converses() bool { return false }

func (reranking) CheckModel(*dialect.Request, dialect.Profile) error { return nil }

func (reranking) CheckAutoRouting() error {
	return dialect.BadRequest(`"auto" chooses a model for conversations only; name one to rerank with`)
}
