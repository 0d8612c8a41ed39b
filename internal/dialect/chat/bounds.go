package chat

import (
	"bytes"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// Limits on the translated parts of a request to a hosted engine.
const (
	maxTools     = 1024 // that are listed from the start; each is a branch of one grammar
	maxStopBytes = 1024 // of one stop sequence, which is searched for after every token
)

// checkForEngine refuses the translated fields, of any dialect, that could stop or stall a hosted engine.
func checkForEngine(req *dialect.Request) error {
	if err := checkStops(req); err != nil {
		return err
	}
	if err := checkTools(req.Tools); err != nil {
		return err
	}
	return dialect.CheckSchemas(req.Format, req.Tools)
}

func checkStops(req *dialect.Request) error {
	if len(req.Stop) == 0 || areStops(req.Stop) {
		return nil
	}
	field := "stop"
	if req.Dialect == "messages" {
		field = "stop_sequences"
	}
	return dialect.BadRequest("%s: must be up to %d sequences, each of 1 to %d bytes", field, maxStops, maxStopBytes)
}

// areStops checks a string or a list of strings, written as JSON.
func areStops(raw []byte) bool {
	if len(raw) > 2*maxStops*maxStopBytes {
		return false
	}
	stops, _ := new(span.Doc).Parse(raw) // it was read as JSON
	isStop := func(v span.Value) bool { return len(v.Word()) > 0 && len(v.Word()) <= maxStopBytes }
	if stops.Kind() == span.String {
		return isStop(stops)
	}
	count := 0
	for stop := range stops.Items() {
		count++
		if count > maxStops || !isStop(stop) {
			return false
		}
	}
	return true
}

func checkTools(tools []*dialect.Tool) error {
	listed := 0
	for _, t := range tools {
		if t.Deferred {
			continue
		}
		listed++
		name := t.Name.Decoded()
		switch {
		case listed > maxTools:
			return dialect.BadRequest("tools: a hosted model takes at most %d; defer the loading of the rest", maxTools)
		case len(name) > maxEngineName || bytes.ContainsFunc(name, breaksGrammar):
			return dialect.BadRequest("tools: the name %q must be at most %d bytes, with no quotation mark, backslash or control character", t.Name, maxEngineName)
		case string(name) == "call":
			// llama.cpp's rule for it takes the name of its own rule for all calls, which then calls itself for ever.
			return dialect.BadRequest(`tools: the name "call" is reserved on hosted models; rename the tool`)
		}
	}
	return nil
}

// breaksGrammar reports whether c would end or garble a literal in an engine's grammar.
func breaksGrammar(c rune) bool { return c < ' ' || c == '"' || c == '\\' }
