package completions

import (
	"net/http"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/span"
)

// AddedBytes bounds what a form's tokens and a cache marker add to a prompt.
const AddedBytes = 160

// Server is the dialect as an engine or a provider speaks it. The zero Server is an engine.
type Server struct{ API chat.API }

// Path implements dialect.Server.
func (Server) Path() string { return "/completions" }

// Check implements dialect.Server.
func (Server) Check(req *dialect.Request) (dialect.Fit, error) {
	_, fit, err := chat.SafeSampling(req)
	return fit, err
}

// NewReader implements dialect.Server.
func (server Server) NewReader(w dialect.Writer, s dialect.Sending) dialect.Reader {
	return chat.NewTextReader(server.API, w, s.MaxTokens)
}

// ReadError implements dialect.Server.
func (Server) ReadError(status int, body []byte) *dialect.Error {
	if status == http.StatusNotFound || status == http.StatusNotImplemented {
		return dialect.BadRequest("this model does not make completions")
	}
	return chat.ReadError(status, body)
}

// AppendRequest implements dialect.Server.
func (Server) AppendRequest(dst []byte, req *dialect.Request, s dialect.Sending) []byte {
	req, _, _ = chat.SafeSampling(req) // Check has reported the error, and what caused it is left out.
	text := gapFor(req, s.Profile)
	dst = slices.Grow(dst, req.SentBytes)
	dst = span.AppendText(dst, `{"model":`, span.Escape(s.Model))
	dst = appendPrompt(dst, text.prompt, &s)
	if text.suffix != "" {
		dst = span.AppendText(dst, `,"suffix":`, span.Escape(text.suffix))
	}
	if text.form.Name != "" {
		dst = append(dst, `,"skip_special_tokens":false`...) // A token that is skipped can match no stop sequence.
	}
	dst = appendStops(dst, req.Stop, text.form.ends, s.MaxStops)
	// With no cap an engine writes 16 tokens, and with null as many as the window leaves.
	if s.MaxTokens > 0 {
		dst = span.AppendInt(dst, `,"max_tokens":`, s.MaxTokens)
	} else {
		dst = append(dst, `,"max_tokens":null`...)
	}
	if req.Choices > 1 {
		dst = span.AppendInt(dst, `,"n":`, req.Choices)
	}
	dst = span.AppendRaw(dst, `,"temperature":`, req.Temperature)
	dst = span.AppendRaw(dst, `,"top_p":`, req.TopP)
	dst = append(dst, req.ChatFields...)
	return s.AppendStreaming(dst)
}

// appendPrompt keeps the prompt apart from other callers' in the prefix cache. A client chooses
// every token of it, and could otherwise learn another's prompt from what is counted as cached.
func appendPrompt(dst []byte, prompt string, s *dialect.Sending) []byte {
	switch {
	case s.Salt == "":
	case s.Salts:
		dst = span.AppendText(dst, `,"cache_salt":`, span.Text(s.CacheSalt()))
	case s.Grammar == dialect.GrammarLlamaCpp:
		dst = append(dst, `,"cache_prompt":false`...)
	default:
		prompt = s.CacheMarker() + "\n" + prompt
	}
	return span.AppendText(dst, `,"prompt":`, span.Escape(prompt))
}

// appendStops appends the client's stop sequences and the form's, up to limit if that is not 0.
func appendStops(dst, client []byte, ends []string, limit int) []byte {
	first, second := stopsOf(client), ends
	if limit > 0 && len(first) > limit {
		first, second = second, first // We match all of the client's then, and only the engine matches the form's.
	}
	var stops []string
	for _, stop := range slices.Concat(first, second) {
		if !slices.Contains(stops, stop) {
			stops = append(stops, stop)
		}
	}
	if limit > 0 {
		stops = stops[:min(len(stops), limit)]
	}
	if len(stops) == 0 {
		return dst
	}
	dst = append(dst, `,"stop":[`...)
	for _, stop := range stops {
		dst = span.AppendText(span.AppendComma(dst), "", span.Escape(stop))
	}
	return append(dst, ']')
}

// stopsOf decodes a JSON string, or a list of them.
func stopsOf(raw []byte) (stops []string) {
	list := span.Outline(raw, 1)
	if list.Kind() == span.String {
		return []string{list.String()}
	}
	for item := range list.Items() {
		stops = append(stops, item.String())
	}
	return stops
}

// HasUnsentStops reports whether a request has more stop sequences than the engine takes.
func HasUnsentStops(req *dialect.Request, profile dialect.Profile) bool {
	return profile.MaxStops > 0 && len(stopsOf(req.Stop)) > profile.MaxStops
}
