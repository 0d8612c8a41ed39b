package chat

import "launchpad/internal/dialect"

// Server is the dialect as an engine speaks it.
type Server struct{}

// Path implements dialect.Server.
func (Server) Path() string { return "/chat/completions" }

// Check implements dialect.Server.
func (Server) Check(req *dialect.Request) (dialect.Fit, error) {
	return dialect.Fit{Notices: req.Notices, Unbounded: req.Unbounded}, nil
}

// AppendRequest implements dialect.Server.
func (Server) AppendRequest(dst []byte, req *dialect.Request, s dialect.Sending) []byte {
	return AppendRequest(dst, req, s)
}

// NewReader implements dialect.Server.
func (Server) NewReader(w dialect.Writer, s dialect.Sending) dialect.Reader {
	return NewReader(w, s.MaxTokens)
}

// ReadError implements dialect.Server.
func (Server) ReadError(status int, body []byte) *dialect.Error { return ReadError(status, body) }
