package provider

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/messages"
	"launchpad/internal/dialect/responses"
	"launchpad/internal/dialect/span"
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

// Kind is the provider's API.
func (m *Model) Kind() Kind { return m.at.Kind }

// CountsTokens reports whether the provider's API has a route that counts a prompt's tokens.
func (m *Model) CountsTokens() bool { return m.at.Kind == Anthropic }

// ListKey is the model's name in the price list.
func (m *Model) ListKey() string {
	if m.at.Kind == Compatible {
		return m.name
	}
	return string(m.at.Kind) + "/" + m.id
}

// Profile is what the model can take.
func (m *Model) Profile() dialect.Profile {
	return dialect.Profile{
		Model: m.id, Vision: true, InlineSystem: m.at.Kind == OpenAI, Template: m.template(),
		ReasoningField: "reasoning_content", Grammar: dialect.GrammarNone,
	}
}

// Server is the dialect that a conversation is sent in.
func (m *Model) Server(req *dialect.Request) dialect.Server {
	return withLegalNames(m.conversationServer(req), nameRules[m.at.Kind], req)
}

func (m *Model) conversationServer(req *dialect.Request) dialect.Server {
	completions := chat.Server{API: chatAPIs[m.at.Kind], Name: m.at.Name, Model: m.id, Template: m.template()}
	switch {
	case m.at.Kind == Anthropic:
		return server{m.anthropic(), m}
	case completions.NeedsResponses(req):
		return server{responses.Server{Chat: completions}, m}
	default:
		return server{completions, m}
	}
}

func (m *Model) anthropic() messages.Server {
	return messages.Server{Name: m.at.Name, Model: m.id, Signatures: m.at.registry.signatures}
}

var chatAPIs = map[Kind]chat.API{OpenAI: chat.OpenAI, Gemini: chat.Gemini, Compatible: chat.Compatible}

// Post sends body to a Server's path. Of the client's headers only Anthropic's
// betas and version go on. If it refuses to send, its error is a *dialect.Error.
func (m *Model) Post(ctx context.Context, path string, body []byte, client http.Header) (*http.Response, error) {
	return m.at.post(ctx, path, body, client)
}

// CountRequest is the body that CountTokens sends.
func (m *Model) CountRequest(req *dialect.Request, s dialect.Sending) []byte {
	if rule := nameRules[Anthropic]; !rule.AllowsAll(req) {
		req = rule.Rename(req)
	}
	return m.anthropic().AppendCountRequest(nil, req, s)
}

// CountTokens asks the provider for the length of req's prompt, or returns ErrNoCounter.
func (m *Model) CountTokens(ctx context.Context, request []byte, client http.Header) (int64, error) {
	const timeout, longest = 30 * time.Second, 64 << 10
	if !m.CountsTokens() {
		return 0, ErrNoCounter
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	anthropic := m.anthropic()
	resp, err := m.Post(ctx, anthropic.Path()+"/count_tokens", request, client)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, longest))
	answer, _ := new(span.Doc).Parse(body)
	var tokens int64
	switch {
	case err != nil:
		return 0, err
	case resp.StatusCode == http.StatusNotFound: // another maker's endpoint may lack the route
		return 0, ErrNoCounter
	case resp.StatusCode != http.StatusOK:
		return 0, anthropic.ReadError(resp.StatusCode, body)
	case !dialect.Overwrite(&tokens, answer.Get("input_tokens")):
		return 0, ErrNoCounter
	}
	return tokens, nil
}
