package chat

import (
	"bytes"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// maxTemplate is the size of the longest chunk that is kept as a template.
const maxTemplate = 4 << 10

// A chunkTemplate is the last chunk up to the end of its choices, if that held
// nothing but one piece of text. An engine's next chunk nearly always differs
// only in the text, and then need not be parsed.
type chunkTemplate struct {
	// form is the chunk without its text, or empty if there is no template.
	form []byte
	// textAt is the offset in form at which the text goes.
	textAt int

	// The rest say what the text is, as an Event does.
	choice int
	kind   dialect.EventKind
	name   span.Text
}

// match returns a chunk's text, and what follows its choices. The text is nil if the chunk does not match.
func (t *chunkTemplate) match(chunk []byte) (text span.Text, tail []byte) {
	if len(t.form) == 0 || !bytes.HasPrefix(chunk, t.form[:t.textAt]) {
		return nil, nil
	}
	text = span.PlainText(chunk[t.textAt:])
	tail, matches := bytes.CutPrefix(chunk[t.textAt+len(text):], t.form[t.textAt:])
	validTail := string(tail) == "}" || bytes.HasPrefix(tail, []byte(`,"`))
	if !matches || !validTail || len(text) == 0 {
		return nil, nil
	}
	return text, tail
}

func (t *chunkTemplate) forget() { t.form = t.form[:0] }

// learn makes the template from a chunk that has been read without error, if there is none and the chunk will do.
func (t *chunkTemplate) learn(root, choices span.Value, choice int) {
	if len(t.form) > 0 || len(root.Raw()) > maxTemplate {
		return
	}
	text := t.soleText(choices)
	if !text.Set() || !opensPlainly(root, choices) {
		return
	}
	base, _ := root.Range()
	textStart, textEnd := text.Range()
	_, choicesEnd := choices.Range()
	chunk := root.Raw()
	t.textAt = textStart + 1 - base // The quotes stay in the form.
	t.form = append(t.form, chunk[:t.textAt]...)
	t.form = append(t.form, chunk[textEnd-1-base:choicesEnd-base]...)
	t.choice = choice
}

// opensPlainly reports whether the members before a chunk's choices would mean nothing new if they came again.
func opensPlainly(root, choices span.Value) bool {
	for key, v := range root.Members() {
		if v == choices {
			break
		}
		switch string(key.Keyword()) {
		case "id", "object", "created", "model", "system_fingerprint":
		default:
			if v.Set() {
				return false
			}
		}
	}
	return true
}

// soleText returns the text of a lone choice that holds nothing else, and notes its kind.
func (t *chunkTemplate) soleText(choices span.Value) (text span.Value) {
	var delta span.Value
	for choice := range choices.Items() {
		_, delta = soleMember(choice, "index")
		if delta != choice.Get("delta") {
			return span.Value{}
		}
	}
	key, text := soleMember(delta, "role")
	if choices.Len() != 1 || len(text.Text()) == 0 {
		return span.Value{}
	}
	t.kind = dialect.ReasoningDelta
	switch string(key.Keyword()) {
	case "content":
		t.kind = dialect.TextDelta
		t.name = nil
	case "reasoning_content":
		t.name = reasoningContent
	case "reasoning":
		t.name = reasoningShort
	default:
		return span.Value{}
	}
	return text
}

// soleMember returns an object's only member that is neither null nor named ignored, if it has exactly one.
func soleMember(object span.Value, ignored string) (key, value span.Value) {
	for k, v := range object.Members() {
		if !v.Set() || k.Is(ignored) {
			continue
		}
		if value.Set() {
			return span.Value{}, span.Value{}
		}
		key, value = k, v
	}
	return key, value
}
