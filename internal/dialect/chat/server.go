package chat

import "launchpad/internal/dialect"

// API is one of the dialect's variants, which differ in what they refuse.
type API uint8

// The variants.
const (
	Engine     API = iota // an engine of ours
	Compatible            // someone else's endpoint, which may know only the common fields
	OpenAI
	Gemini
)

// readsFiles reports whether it takes PDFs, and may be given a link to fetch.
func (api API) readsFiles() bool { return api == OpenAI || api == Gemini }

func (api API) schemaRules() *dialect.SchemaRules {
	if api == Gemini {
		return dialect.GeminiSchemas
	}
	return dialect.OpenAISchemas
}

const pdfDocument = "application/pdf document"

// Server is the dialect as an engine or a provider speaks it. The zero Server is an engine.
type Server struct {
	API API
	// Name is a provider's, under which its reasoning is sealed, and Model the id that it is asked for.
	Name, Model string
	// Template is that of the provider's profile, for Check to name what it mends.
	Template dialect.Template
}

// Path implements dialect.Server.
func (Server) Path() string { return "/chat/completions" }

// Check implements dialect.Server.
func (server Server) Check(req *dialect.Request) (dialect.Fit, error) {
	if req.NativeOnly != nil {
		return dialect.Fit{}, req.NativeOnly
	}
	if req.Linked != nil && !server.API.readsFiles() {
		return dialect.Fit{}, req.Linked
	}
	fit, err := server.fit(req)
	if err != nil {
		return dialect.Fit{}, err
	}
	if pdf := req.Has(dialect.PDFPart); pdf && server.API.readsFiles() {
		fit.PDF = true
	} else if pdf {
		fit.Notice(dialect.OmitNotice, pdfDocument)
	}
	return fit, nil
}

func (server Server) fit(req *dialect.Request) (dialect.Fit, error) {
	if server.API != Engine {
		adapted, fit := server.Adapt(req, "")
		_, repairs := server.Template.Fit(adapted.Messages)
		fit.Repairs.Add(repairs...)
		return fit, nil
	}
	sent, fit, err := forEngine(req)
	if err != nil {
		return fit, err
	}
	return fit, checkForEngine(sent)
}

// NewReader implements dialect.Server.
func (server Server) NewReader(w dialect.Writer, s dialect.Sending) dialect.Reader {
	r := NewReader(w, s.MaxTokens)
	r.server = server
	return r
}

// ReadError implements dialect.Server.
func (Server) ReadError(status int, body []byte) *dialect.Error { return ReadError(status, body) }
