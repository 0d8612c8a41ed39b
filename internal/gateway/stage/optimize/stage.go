// Package optimize makes prompts shorter: by structural rules, which need no
// model, and by a model's rewrite, which is checked. It keeps no text.
package optimize

import (
	"context"
	"slices"
	"strings"
	"time"

	"launchpad/internal/dialect"
	"launchpad/meter"
)

// Proposal is a prepared rewrite of the user's last text, and what the user made of it.
type Proposal struct {
	// Outcome is meter.Optimized if Text is to be used. With any other, the request is sent as it is.
	Outcome meter.OptimizationOutcome
	Text    string
	Rewrite meter.Rewrite
}

// Stage applies the structural rules to the system's and the user's own texts.
// It implements stage.Stage, and leaves alone a request that uses tools.
type Stage struct {
	// Key and Client decide the hashes in Record.
	Key    Key
	Client string
	// Proposal may be nil.
	Proposal *Proposal

	// Record is what Edit did, for the receipt.
	Record meter.Optimization
	// LeastRemoved is a floor for the tokens that the edits removed, for when no tokenizer can say.
	LeastRemoved int64
}

// Edit implements stage.Stage.
func (s *Stage) Edit(_ context.Context, req *dialect.Request) ([]dialect.Edit, error) {
	began := time.Now()
	var edits []dialect.Edit
	var applied Rules
	switch {
	case usesTools(req):
		s.Record.Outcome = meter.Skipped
	case s.Proposal == nil:
		s.Record.Outcome = meter.Unchanged
		edits, applied = tidyRequest(req, "")
	default:
		s.Record.Outcome = s.Proposal.Outcome
		s.Record.Rewrite = &s.Proposal.Rewrite
		if s.Proposal.Outcome == meter.Optimized {
			edits, applied = tidyRequest(req, s.Proposal.Text)
		}
	}
	s.Record.OriginalHash = s.hash(req, nil)
	s.Record.SelectedHash = s.Record.OriginalHash
	if len(edits) > 0 {
		s.Record.Outcome = meter.Optimized
		s.Record.Rules = applied.Names()
		s.Record.SelectedHash = s.hash(req, edits)
		s.LeastRemoved = leastRemoved(edits)
	}
	s.Record.Took = time.Since(began)
	return edits, nil
}

func usesTools(req *dialect.Request) bool {
	callsOrAnswers := func(m dialect.Message) bool { return len(m.Calls) > 0 || m.Role == dialect.ToolResult }
	return req.DefinesTools || len(req.Tools) > 0 || req.LoadsTools || slices.ContainsFunc(req.Messages, callsOrAnswers)
}

// isOwnText reports whether a span is the system's or the user's own words.
func isOwnText(s dialect.Span) bool {
	return s.Kind == dialect.TextPart && !s.Quoted && (s.Role == dialect.System || s.Role == dialect.User)
}

// tidyRequest returns the edits that the rules make, in order. Unless lastText
// is "", it replaces the user's last text. What becomes of a message depends on
// no later one, so a conversation still only appends.
func tidyRequest(req *dialect.Request, lastText string) (edits []dialect.Edit, applied Rules) {
	var last dialect.Span
	for s := range req.Spans() {
		if isOwnText(s) && s.Role == dialect.User {
			last = s
		}
	}
	var t tidier
	// openMessage is the latest message in which a quote or a fence was left open.
	openMessage := 0
	for s := range req.Spans() {
		switch {
		case !isOwnText(s):
		case lastText != "" && s.Is(last):
			edits = append(edits, dialect.Edit{Span: s, Text: lastText})
		case s.Message != openMessage:
			shorter, changes := t.tidy(s.Text.String())
			if t.open {
				openMessage = s.Message
			}
			if changes != 0 {
				edits = append(edits, dialect.Edit{Span: s, Text: shorter})
				applied |= changes
			}
		}
	}
	return edits, applied
}

// hash hashes the system's and the user's texts as they are after some edits, which must be in order.
func (s *Stage) hash(req *dialect.Request, edits []dialect.Edit) string {
	h := s.Key.newHasher(s.Client)
	for text := range req.Spans() {
		switch {
		case len(edits) > 0 && text.Is(edits[0].Span):
			h.add([]byte(edits[0].Text))
			edits = edits[1:]
		case isOwnText(text):
			h.add(text.Text.Decoded())
		}
	}
	return h.sum()
}

// leastRemoved counts a token for each word that the edits removed, and nothing for white space.
func leastRemoved(edits []dialect.Edit) int64 {
	const bytesPerToken = 4
	var words, letters int64
	for _, e := range edits {
		wordsBefore, lettersBefore := countWords(e.Span.Text.String())
		wordsAfter, lettersAfter := countWords(e.Text)
		words += wordsBefore - wordsAfter
		letters += lettersBefore - lettersAfter
	}
	return max(0, min(words, letters/bytesPerToken)) // Longer words may have taken their place.
}

// countWords returns the number of a text's words, and of their bytes.
func countWords(text string) (words, letters int64) {
	for word := range strings.FieldsSeq(text) {
		words++
		letters += int64(len(word))
	}
	return words, letters
}
