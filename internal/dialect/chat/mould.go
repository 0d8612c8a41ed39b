package chat

import (
	"bytes"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// A mould is the last chunk up to the end of its choices, if that said nothing but one
// piece of text. An engine's next chunk nearly always differs only in the text, and is not parsed again.
type mould struct {
	form   []byte // without the text; empty if there is no mould
	gap    int    // where the text goes
	choice int
	kind   dialect.EventKind
	name   span.Text
}

// fit returns a chunk's text, and the members that follow its choices. The text is nil if the chunk does not fit.
func (m *mould) fit(chunk []byte) (text span.Text, rest []byte) {
	if len(m.form) == 0 || !bytes.HasPrefix(chunk, m.form[:m.gap]) {
		return nil, nil
	}
	text = span.PlainText(chunk[m.gap:])
	rest, fits := bytes.CutPrefix(chunk[m.gap+len(text):], m.form[m.gap:])
	if !fits || len(text) == 0 || string(rest) != "}" && !bytes.HasPrefix(rest, []byte(`,"`)) {
		return nil, nil
	}
	return text, rest
}

func (m *mould) drop() { m.form = m.form[:0] }

// take makes the mould from a chunk that has been read without error, if there is none and the chunk will do.
func (m *mould) take(root, choices span.Value, choice int) {
	if len(m.form) > 0 {
		return
	}
	text := m.soleText(choices)
	if !text.Set() {
		return
	}
	for key, v := range root.Members() {
		if v == choices {
			break
		}
		switch string(key.Word()) {
		case "id", "object", "created", "model", "system_fingerprint":
		default:
			if v.Set() {
				return
			}
		}
	}
	base, _ := root.Range()
	start, end := text.Range()
	_, last := choices.Range()
	chunk := root.Raw()
	m.form = append(append(m.form, chunk[:start+1-base]...), chunk[end-1-base:last-base]...)
	m.gap, m.choice = start+1-base, choice
}

// soleText returns the text of a lone choice that has nothing else, and notes its kind.
func (m *mould) soleText(choices span.Value) (text span.Value) {
	said := 0
	for choice := range choices.Items() {
		said++
		for key, v := range choice.Members() {
			if v.Set() && !key.Is("index") {
				said++
			}
		}
		for key, v := range choice.Get("delta").Members() {
			switch {
			case !v.Set(), key.Is("role"):
				continue
			case key.Is("content"):
				m.kind, m.name, text = dialect.TextDelta, nil, v
			case key.Is("reasoning_content"), key.Is("reasoning"):
				m.kind, m.name, text = dialect.ReasoningDelta, reasoningContent[:len(key.Word())], v
			}
			said++
		}
	}
	if said != 3 || len(text.Text()) == 0 { // the choice, its delta and the text
		return span.Value{}
	}
	return text
}
