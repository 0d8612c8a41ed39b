package mend

import (
	"bytes"

	"launchpad/internal/dialect/span"
)

// stopSequences decodes a request's stop sequences, which are a JSON string or a list of them.
func stopSequences(raw []byte) (sequences [][]byte) {
	list := span.Outline(raw, 1)
	add := func(v span.Value) {
		if word := v.Word(); len(word) > 0 {
			sequences = append(sequences, bytes.Clone(word))
		}
	}
	add(list)
	for item := range list.Items() {
		add(item)
	}
	return sequences
}

// stopMatcher ends a text at the first of some sequences.
type stopMatcher struct {
	sequences [][]byte
	// held is the end of the text, which may be the start of a sequence.
	held []byte
	// matched is the sequence that ended the text, or nil.
	matched []byte
}

// write returns the text that certainly comes before any sequence.
func (m *stopMatcher) write(text []byte) []byte {
	if len(m.sequences) == 0 {
		return text
	}
	if m.matched != nil {
		return nil
	}
	text = append(m.held, text...)
	// The sequence that ends first wins, so that the match does not depend on how the text is split.
	firstEnd := len(text) + 1
	pending := 0
	for _, sequence := range m.sequences {
		if i := bytes.Index(text, sequence); i >= 0 && i+len(sequence) < firstEnd {
			firstEnd = i + len(sequence)
			m.matched = sequence
		}
		pending = max(pending, overlap(text, sequence))
	}
	if m.matched != nil {
		m.held = nil
		return text[:firstEnd-len(m.matched)]
	}
	m.held = bytes.Clone(text[len(text)-pending:])
	return text[:len(text)-pending]
}

// flush returns what is held, at the end of the text.
func (m *stopMatcher) flush() []byte {
	held := m.held
	m.held = nil
	return held
}
