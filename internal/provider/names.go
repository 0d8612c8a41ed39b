package provider

import (
	"bytes"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// nameRules holds what each kind of provider takes as a tool's name.
var nameRules = map[Kind]dialect.NameRule{
	Anthropic:  {Longest: 128},
	OpenAI:     {Longest: 64},
	Gemini:     {Longest: 64, LetterFirst: true},
	Compatible: {Longest: 64, LetterFirst: true},
}

// withLegalNames returns a server that takes req, whatever its tools are called.
func withLegalNames(server dialect.Server, rule dialect.NameRule, req *dialect.Request) dialect.Server {
	if req.NativeOnly != nil || rule.AllowsAll(req) {
		return server
	}
	originals := map[string]span.Text{}
	for _, t := range req.Tools {
		originals[string(rule.Fit(t.Name))] = bytes.Clone(t.Name) // The answer outlives the request's body.
	}
	return renamingServer{server, rule, originals}
}

// renamingServer shows a provider other names for the client's tools, and shows the client its own.
type renamingServer struct {
	dialect.Server
	rule dialect.NameRule
	// originals maps the provider's names to the client's.
	originals map[string]span.Text
}

func (s renamingServer) Check(req *dialect.Request) (dialect.Fit, error) {
	fit, err := s.Server.Check(s.rule.Rename(req))
	fit.Repairs.Add(repair.ToolRenamed)
	return fit, err
}

func (s renamingServer) AppendRequest(dst []byte, req *dialect.Request, sending dialect.Sending) []byte {
	return s.Server.AppendRequest(dst, s.rule.Rename(req), sending)
}

func (s renamingServer) NewReader(w dialect.Writer, sending dialect.Sending) dialect.Reader {
	return s.Server.NewReader(renamingWriter{w, s.originals}, sending)
}

type renamingWriter struct {
	dialect.Writer
	originals map[string]span.Text
}

// Event leaves out the events that are as Anthropic wrote them, so that a Messages client too gets the translated ones.
func (w renamingWriter) Event(dst []byte, e *dialect.Event) []byte {
	switch e.Kind {
	case dialect.NativeStart, dialect.NativeEvent, dialect.NativeEnd:
		return dst
	case dialect.CallStart:
		if original, known := w.originals[string(e.Name)]; known {
			renamed := *e
			renamed.Name = original
			return w.Writer.Event(dst, &renamed)
		}
	default:
	}
	return w.Writer.Event(dst, e)
}
