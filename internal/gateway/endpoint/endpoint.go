// Package endpoint says what each inference route is. To add a route, write an
// Endpoint here and give it a path in package httpapi.
package endpoint

import (
	"launchpad/internal/dialect"
	"launchpad/internal/gateway/prompt"
	"launchpad/internal/provider"
)

// Endpoint is all that differs between inference routes.
type Endpoint interface {
	// Codec is the dialect that the client speaks.
	Codec() dialect.Codec
	// EngineServer is the dialect in which a hosted model is sent the request.
	EngineServer() dialect.Server
	// ProviderServer is the dialect in which a provider's model is sent the request.
	ProviderServer(model *provider.Model, req *dialect.Request) dialect.Server
	// Measure estimates the request's input.
	Measure(req *dialect.Request, previous prompt.Turn) prompt.Size
	// Generates reports whether the model answers with output tokens. If so, the input and the output share its window.
	Generates() bool
	// Converses reports whether the input is a conversation. Only that is shortened or
	// fitted to a chat template, and only its answer has reasoning and calls to mend.
	Converses() bool
	// CheckModel refuses a request that a model with this profile must not be sent.
	CheckModel(req *dialect.Request, profile dialect.Profile) error
	// CheckAutoRouting says why automatic routing cannot choose the model, or returns nil.
	CheckAutoRouting() error
}
