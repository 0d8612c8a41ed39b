package endpoint

import (
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/messages"
	"launchpad/internal/dialect/responses"
	"launchpad/internal/gateway/prompt"
	"launchpad/internal/provider"
)

// These endpoints take a conversation and answer with its next turn.
var (
	Messages  Endpoint = conversation{messages.Codec{}}
	Chat      Endpoint = conversation{responses.ChatCodec{}}
	Responses Endpoint = conversation{responses.Codec{}}
	// MessagesCount is Messages for a request that is only counted, and so needs no output cap.
	MessagesCount Endpoint = conversation{countCodec{}}
)

type conversation struct{ codec dialect.Codec }

func (c conversation) Codec() dialect.Codec { return c.codec }

func (conversation) EngineServer() dialect.Server { return chat.Server{} }

func (conversation) ProviderServer(model *provider.Model, req *dialect.Request) dialect.Server {
	return model.Server(req)
}

func (conversation) Measure(req *dialect.Request, previous prompt.Turn) prompt.Size {
	return prompt.Measure(req, previous)
}

func (conversation) Generates() bool { return true }

func (conversation) Converses() bool { return true }

func (conversation) CheckModel(_ *dialect.Request, profile dialect.Profile) error {
	return profile.RefuseReranker()
}

func (conversation) CheckAutoRouting() error { return nil }

type countCodec struct{ messages.Codec }

func (countCodec) ReadRequest(body []byte) (*dialect.Request, error) {
	return messages.ReadCountRequest(body)
}
