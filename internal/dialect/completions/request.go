// Package completions is OpenAI's Completions dialect, in which a model continues a
// text or fills in its middle. Editors use it for autocomplete. Clients and engines both speak it.
package completions

import (
	"cmp"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/span"
)

// defaultMaxTokens is the output cap of a request that sets none, as at OpenAI.
const defaultMaxTokens = 16

// Codec is the dialect as a client speaks it. Its errors are chat's.
type Codec struct{ chat.Codec }

// Name implements dialect.Codec.
func (Codec) Name() string { return dialect.Completions }

// ReadRequest implements dialect.Codec. The request has one message,
// whose parts are the prompt and, if there is one, the suffix.
func (Codec) ReadRequest(body []byte) (*dialect.Request, error) {
	return dialect.Read(body, readRequest)
}

var (
	// ownFields are read into the request, or do no harm if they are left out.
	ownFields = []string{
		"model", "prompt", "suffix", "stream", "stream_options", "max_tokens", "max_completion_tokens",
		"n", "best_of", "echo", "temperature", "top_p", "stop", "user",
	}
	// samplingFields are passed on, within the ranges that chat has for them.
	samplingFields = []string{
		"top_k", "min_p", "frequency_penalty", "presence_penalty", "repetition_penalty", "repeat_penalty", "seed", "logit_bias", "stop_token_ids",
	}
)

func readRequest(r *dialect.Reading, root span.Value) {
	r.Dialect = Codec{}.Name()
	// Each keystroke has another prompt. As conversations of their own, they would push agents' out of memory.
	r.Conversation = Codec{}.Name()
	r.EndUser = r.Name(root.Get("user"))
	readTexts(r, root)
	readOptions(r, root)
	for key, value := range root.Members() {
		switch name := key.String(); {
		case !value.Set(), slices.Contains(ownFields, name):
		case slices.Contains(samplingFields, name):
			r.ChatFields = span.AppendRaw(r.ChatFields, `,"`+name+`":`, value.Raw())
		default:
			r.Notice("%s dropped: completions do not take it", key)
		}
	}
}

func readTexts(r *dialect.Reading, root span.Value) {
	prompt := root.Get("prompt")
	if prompt.Kind() == span.Array && prompt.Len() == 1 { // LangChain sends a list, even of one.
		for item := range prompt.Items() {
			prompt = item
		}
	}
	switch {
	case !prompt.Set():
		r.Fail(root, "prompt is required")
	case prompt.Kind() != span.String:
		r.Fail(root.Get("prompt"), "must be one text; send each prompt in a request of its own, and no token ids")
	}
	r.BeginMessage(dialect.User)
	parts := []dialect.Part{r.TextPart(prompt)}
	if suffix := r.Want(root.Get("suffix"), span.String); suffix.Set() {
		parts = append(parts, r.TextPart(suffix))
	}
	r.Messages = []dialect.Message{{Role: dialect.User, Parts: parts}}
}

func readOptions(r *dialect.Reading, root span.Value) {
	r.MaxTokens = cmp.Or(r.Cap(root.Get("max_tokens")), r.Cap(root.Get("max_completion_tokens")), defaultMaxTokens)
	r.Choices = max(1, r.Count(root.Get("n"), 1, dialect.MaxChoices))
	r.WantsUsage = r.Want(r.Want(root.Get("stream_options"), span.Object).Get("include_usage"), span.Bool).True()
	if stop := root.Get("stop"); stop.Kind() == span.String {
		r.Stop = stop.Raw()
	} else {
		r.Stop = r.Strings(stop)
	}
	if echo := r.Want(root.Get("echo"), span.Bool); echo.True() {
		r.Fail(echo, "is not supported")
	}
	if r.Count(root.Get("best_of"), 1, dialect.MaxChoices) > r.Choices {
		r.Notice("best_of dropped: completions do not take it")
	}
}
