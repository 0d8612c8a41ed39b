package provider

import (
	"context"
	"errors"
	"net/http"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/embeddings"
)

// ErrNoCounter says that a provider has no route that counts a prompt's tokens.
var ErrNoCounter = errors.New("the provider does not count tokens")

// Model is one model of one provider, as that was when the model was resolved.
type Model struct {
	at       *endpoint
	name, id string
}

// Name is PROVIDER/ID.
func (m *Model) Name() string { return m.name }

// Provider is the provider's name.
func (m *Model) Provider() string { return m.at.Name }

// ListKey is the model's name in the price list.
func (m *Model) ListKey() string {
	if m.at.Kind == Compatible {
		return m.name
	}
	return string(m.at.Kind) + "/" + m.id
}

// Profile is what the model can take.
func (m *Model) Profile() dialect.Profile {
	return dialect.Profile{Model: m.id, Vision: true, InlineSystem: true, Grammar: "none"}
}

// Server is the dialect that req is sent in.
func (m *Model) Server(req *dialect.Request) dialect.Server {
	if req.Embeds {
		return embeddings.Server{}
	}
	return chat.Server{}
}

// Post sends body to a Server's path. Of the client's headers only Anthropic's
// betas and version go on. If it refuses to send, its error is a *dialect.Error.
func (m *Model) Post(ctx context.Context, path string, body []byte, client http.Header) (*http.Response, error) {
	return m.at.post(ctx, path, body, client)
}

// CountTokens asks the provider for the length of req's prompt, or returns ErrNoCounter.
func (m *Model) CountTokens(context.Context, *dialect.Request, dialect.Sending, http.Header) (int64, error) {
	return 0, ErrNoCounter
}
