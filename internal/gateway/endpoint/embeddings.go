package endpoint

import (
	"cmp"
	"net/http"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/embeddings"
	"launchpad/internal/gateway/prompt"
	"launchpad/internal/provider"
)

// Embeddings takes texts and answers with a vector for each.
var Embeddings Endpoint = embedding{}

type embedding struct{}

func (embedding) Codec() dialect.Codec { return embeddings.Codec{} }

func (embedding) EngineServer() dialect.Server { return embeddings.Server{} }

func (embedding) ProviderServer(model *provider.Model, _ *dialect.Request) dialect.Server {
	return model.EmbeddingsServer()
}

func (embedding) Measure(req *dialect.Request, _ prompt.Turn) prompt.Size {
	return prompt.MeasurePlain(req)
}

func (embedding) Generates() bool { return false }

func (embedding) Converses() bool { return false }

func (embedding) CheckModel(req *dialect.Request, profile dialect.Profile) error {
	return cmp.Or(profile.RefuseReranker(), embeddings.CheckInput(req, profile))
}

func (embedding) CheckAutoRouting() error {
	return &dialect.Error{
		Status:  http.StatusBadRequest,
		Message: `"auto" cannot choose an embedding model, since models' vectors do not compare; name one`,
	}
}
