package dialect

import (
	"bytes"
	"cmp"
	"slices"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect/span"
)

// NoContent stands for a message or a result that is blank, where a server refuses that.
const NoContent = "(no content)"

// These fill the turns that a template demands and the conversation does not have.
// Each names its occasion, so that a model has no cause to repeat it on another.
const (
	openingTurn     = "[the conversation so far follows]"
	interruptedTurn = "[interrupted by the user]"
	attachmentTurn  = "[waiting for the attachment]"
	// absentReasoning is not blank, because Kimi and DeepSeek refuse an empty field as they do a missing one.
	absentReasoning = "..."
)

// Fit returns a request's history in the form that the rules demand. It never
// changes turns. What it makes of a turn depends on no turn after that one's results.
func (t Template) Fit(turns []Message) ([]Message, repair.List) {
	var repairs repair.List
	for _, rule := range [...]struct {
		applies bool
		fit     func([]Message) (fitted []Message, changed bool)
		repair  repair.Kind
	}{
		{t.NoSystemRole, systemAsUser, repair.StrictHistory},
		{t.NoToolRole, callsAsText, repair.StrictHistory},
		{t.SingleCall, oneCallEach, repair.StrictHistory},
		{t.Alternates, alternate, repair.StrictHistory},
		{t.NoTextBesideReasoning, textAsReasoning, repair.StrictHistory},
		{t.CallIDs != "", t.CallIDs.rename, repair.CallIDs},
		{t.NeedsReasoning, withReasoning, repair.MissingReasoning},
		{t.NoReasoning, withoutReasoning, repair.StrictHistory},
	} {
		if !rule.applies {
			continue
		}
		if fitted, changed := rule.fit(turns); changed {
			turns = fitted
			repairs.Add(rule.repair)
		}
	}
	return turns, repairs
}

// editEach gives edit a copy of each turn, and reports whether it changed any.
func editEach(turns []Message, edit func(m *Message) (changed bool)) ([]Message, bool) {
	turns = slices.Clone(turns)
	changed := false
	for i := range turns {
		changed = edit(&turns[i]) || changed
	}
	return turns, changed
}

func systemAsUser(turns []Message) ([]Message, bool) {
	turns, changed := editEach(turns, func(m *Message) bool {
		if m.Role != System {
			return false
		}
		m.Role = User
		return true
	})
	return mendHistory(turns).turns, changed
}

// callsAsText writes calls and results in the tags that most models have been trained on.
func callsAsText(turns []Message) ([]Message, bool) {
	turns, changed := editEach(turns, func(m *Message) bool {
		if m.Role == ToolResult {
			parts := slices.Concat([]Part{{Text: span.Text("<tool_response>")}}, m.Parts, []Part{{Text: span.Text("</tool_response>")}})
			*m = Message{Role: User, Parts: parts}
			return true
		}
		calls := m.Calls
		m.Calls = nil
		m.Parts = slices.Clip(m.Parts)
		for _, c := range calls {
			text := slices.Concat(span.Text(`<tool_call>\n{\"name\":\"`), c.Name, span.Text(`\",\"arguments\":`))
			text = span.AppendEscaped(text, c.Input)
			m.Parts = append(m.Parts, Part{Text: append(text, `}\n</tool_call>`...)})
		}
		return len(calls) > 0
	})
	return mendHistory(turns).turns, changed
}

// oneCallEach turns parallel calls into a run of single ones, each followed by its result.
func oneCallEach(turns []Message) (split []Message, changed bool) {
	for i := 0; i < len(turns); i++ {
		m := turns[i]
		if len(m.Calls) < 2 || leadingResults(turns[i+1:]) != len(m.Calls) {
			split = append(split, m)
			continue
		}
		calls := map[uint64][]Call{}
		for _, c := range m.Calls {
			id := pairingKey(c.ID)
			calls[id] = append(calls[id], c)
		}
		results := turns[i+1:][:len(m.Calls)]
		for _, result := range results {
			id := pairingKey(result.CallID)
			m.Calls = calls[id][:1:1]
			calls[id] = calls[id][1:]
			split = append(split, m, result)
			m = Message{Role: Assistant}
		}
		i += len(results)
		changed = true
	}
	return split, changed
}

// alternate adds the turns that are missing between the user's and the assistant's, and joins those that repeat.
func alternate(turns []Message) ([]Message, bool) {
	h := turnList{turns: make([]Message, 0, len(turns)+1)}
	changed := false
	fill := func(role Role, text string) {
		h.push(Message{Role: role, Parts: []Part{{Text: span.Text(text)}}})
		changed = true
	}
	for _, m := range turns {
		last := h.last()
		afterResult := m.Role == User && last.Role == ToolResult
		switch {
		case m.Role == last.Role && (m.Role == User || m.Role == Assistant), afterResult && isReminder(m):
			last.absorb(m)
			changed = true
			continue
		case afterResult && len(m.Parts) > 0 && m.Parts[0].IsMedia():
			fill(Assistant, attachmentTurn)
		case afterResult:
			fill(Assistant, interruptedTurn)
		case m.Role == Assistant && cmp.Or(last.Role, System) == System:
			fill(User, openingTurn)
		}
		if m.Role != ToolResult && m.IsBlank() {
			m.Parts = []Part{{Text: span.Text(NoContent)}}
			changed = true
		}
		h.push(m)
	}
	return h.turns, changed
}

// isReminder reports whether a user's message is only the notes that an agent adds to a result.
func isReminder(m Message) bool {
	return !slices.ContainsFunc(m.Parts, func(p Part) bool {
		return p.Kind != ReminderPart && !p.IsBlank() && !bytes.HasPrefix(p.Text, []byte("<system-reminder>"))
	})
}

// IsMedia reports whether the part is an image, a sound or a PDF.
func (p Part) IsMedia() bool { return p.Kind >= ImagePart }

// IsBlank reports whether the part is a text of nothing but white space.
func (p Part) IsBlank() bool { return p.Kind <= ReminderPart && p.Text.Blank() }

// IsBlank reports whether the message has no call, and nothing but white space.
func (m *Message) IsBlank() bool {
	return len(m.Calls) == 0 && !slices.ContainsFunc(m.Parts, func(p Part) bool { return !p.IsBlank() })
}

func textAsReasoning(turns []Message) ([]Message, bool) {
	return editEach(turns, func(m *Message) bool {
		if len(m.Calls) == 0 || len(m.Reasoning) == 0 || len(m.Parts) == 0 {
			return false
		}
		m.Reasoning = slices.Clip(m.Reasoning)
		for _, p := range m.Parts {
			if p.Kind == TextPart && !p.IsBlank() {
				m.Reasoning = append(m.Reasoning, p.Text)
			}
		}
		m.Parts = nil
		return true
	})
}

func withReasoning(turns []Message) ([]Message, bool) {
	return editEach(turns, func(m *Message) bool {
		if m.Role != Assistant || len(m.Reasoning) > 0 {
			return false
		}
		m.Reasoning = []span.Text{span.Text(absentReasoning)}
		return true
	})
}

func withoutReasoning(turns []Message) ([]Message, bool) {
	return editEach(turns, func(m *Message) bool {
		had := len(m.Reasoning) > 0
		m.Reasoning = nil
		return had
	})
}
