package rerank

import (
	"net/http"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/chat"
	"launchpad/internal/dialect/span"
)

// Server is the dialect as an engine or a provider speaks it.
type Server struct{}

// Path implements dialect.Server.
func (Server) Path() string { return "/rerank" }

// Check implements dialect.Server.
func (Server) Check(req *dialect.Request) (dialect.Fit, error) {
	return dialect.Fit{Notices: req.Notices}, nil
}

// AppendRequest implements dialect.Server. It asks for every score, since the writer picks the best.
func (Server) AppendRequest(dst []byte, req *dialect.Request, s dialect.Sending) []byte {
	query, documents := Texts(req)
	dst = slices.Grow(dst, req.SentBytes)
	dst = span.AppendText(dst, `{"model":`, span.Escape(s.Model))
	dst = span.AppendText(dst, `,"query":`, query)
	dst = append(dst, `,"documents":[`...)
	for _, document := range documents {
		dst = span.AppendText(span.AppendComma(dst), "", document.Text)
	}
	dst = append(dst, `],"return_documents":false`...)
	if s.Salts && s.Salt != "" {
		dst = span.AppendText(dst, `,"cache_salt":`, span.Text(s.CacheSalt()))
	}
	return append(dst, '}')
}

// ReadError implements dialect.Server.
func (Server) ReadError(status int, body []byte) *dialect.Error {
	if status == http.StatusNotFound || status == http.StatusNotImplemented {
		return dialect.BadRequest("this model does not rerank")
	}
	return chat.ReadError(status, body)
}

// NewReader implements dialect.Server.
func (Server) NewReader(w dialect.Writer, _ dialect.Sending) dialect.Reader {
	return &dialect.ListReader{Writer: w, What: "scores", Depth: 3, Find: findScores}
}

// findScores returns an answer's results, if each has an index and a score.
func findScores(answer span.Value) span.Value {
	results := answer.Get("results").Or(answer.Get("data"))
	if results.Empty() || results.Len() > maxDocuments {
		return span.Value{}
	}
	for item := range results.Items() {
		if _, ok := item.Get("index").Count(); !ok || item.Get("relevance_score").Kind() != span.Number {
			return span.Value{}
		}
	}
	return results
}
