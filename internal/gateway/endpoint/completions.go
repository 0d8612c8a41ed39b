package endpoint

import (
	"cmp"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/completions"
	"launchpad/internal/gateway/prompt"
	"launchpad/internal/provider"
)

// Completions takes a text, and answers with what follows it or fills its middle.
var Completions Endpoint = completion{}

type completion struct{}

func (completion) Codec() dialect.Codec { return completions.Codec{} }

func (completion) EngineServer() dialect.Server { return completions.Server{} }

func (completion) ProviderServer(model *provider.Model, _ *dialect.Request) dialect.Server {
	return model.CompletionsServer()
}

func (completion) Measure(req *dialect.Request, _ prompt.Turn) prompt.Size {
	size := prompt.MeasurePlain(req)
	size.Bound += completions.AddedBytes
	return size
}

func (completion) Generates() bool { return true }

func (completion) Converses() bool { return false }

func (completion) CheckModel(req *dialect.Request, profile dialect.Profile) error {
	return cmp.Or(profile.RefuseReranker(), completions.CheckTexts(req, profile))
}

func (completion) CheckAutoRouting() error {
	return dialect.BadRequest(`"auto" chooses a model for conversations only; name one for completions`)
}
