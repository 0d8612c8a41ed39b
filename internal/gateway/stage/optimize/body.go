package optimize

import (
	"slices"
	"strings"

	"launchpad/internal/dialect/span"
)

// Prompt is the system's and the user's texts in a request of any dialect.
type Prompt struct {
	// HasTools says that the request defines a tool, even one that is not sent on.
	HasTools bool

	body  []byte
	texts []text // in the body's order
}

type text struct {
	start, end int // of the JSON string's inside, in the body
	message    int
	user       bool
}

// Read finds the texts of a body that its dialect has accepted. The Prompt points into body.
func Read(body []byte) *Prompt {
	root, _ := new(span.Doc).Parse(body) // the dialect has read it
	origin, _ := root.Range()
	p := &Prompt{body: root.Raw()}
	messages := 0
	add := func(content span.Value, user bool) {
		messages++
		note := func(v span.Value) {
			if v.Kind() == span.String {
				start, end := v.Range()
				p.texts = append(p.texts, text{start + 1 - origin, end - 1 - origin, messages, user})
			}
		}
		note(content)
		for part := range content.Items() {
			if kind := part.Get("type"); kind.Is("text") || kind.Is("input_text") {
				note(part.Get("text"))
			}
		}
	}
	for name, value := range root.Members() {
		switch name.String() {
		case "tools", "functions", "mcp_servers":
			p.HasTools = p.HasTools || !value.Empty()
		case "system", "instructions":
			add(value, false)
		case "messages", "input":
			if value.Kind() == span.String {
				add(value, true)
			}
			for message := range value.Items() {
				if role := message.Get("role"); role.Is("user") || role.Is("system") || role.Is("developer") {
					add(message.Get("content"), role.Is("user"))
				}
			}
		}
	}
	return p
}

func (p *Prompt) textOf(t text) string { return span.Text(p.body[t.start:t.end]).String() }

// Texts lists the texts.
func (p *Prompt) Texts() (texts []string) {
	for _, t := range p.texts {
		texts = append(texts, p.textOf(t))
	}
	return texts
}

// Tidy returns a new body with the structural rules applied, or nil if they
// change nothing. What becomes of a message depends on no later one, so
// a conversation still only appends. Unless last is "", it replaces the user's last text.
func (p *Prompt) Tidy(last string) (body []byte, applied Rules) {
	replaced := -1
	for i, t := range slices.Backward(p.texts) {
		if t.user && last != "" {
			replaced = i
			break
		}
	}
	var reader tidier
	copied, open := 0, 0 // a message in which a quote or fence was left open
	for i, t := range p.texts {
		shorter := last
		if i != replaced {
			if t.message == open {
				continue
			}
			var changes Rules
			if shorter, changes = reader.tidy(p.textOf(t)); reader.open {
				open = t.message
			}
			if changes == 0 {
				continue
			}
			applied |= changes
		}
		body, copied = span.AppendEscaped(append(body, p.body[copied:t.start]...), []byte(shorter)), t.end
	}
	if body == nil {
		return nil, 0
	}
	return append(body, p.body[copied:]...), applied
}

// LeastRemoved is a floor for the tokens that one prompt has fewer than another,
// for when no tokenizer can say: a token for each word that went, and nothing for white space.
func LeastRemoved(original, optimized []string) int64 {
	size := func(texts []string) (words, bytes int64) {
		for _, text := range texts {
			for word := range strings.FieldsSeq(text) {
				words, bytes = words+1, bytes+int64(len(word))
			}
		}
		return words, bytes
	}
	words, bytes := size(original)
	fewerWords, fewerBytes := size(optimized)
	return max(0, min(words-fewerWords, (bytes-fewerBytes)/4)) // longer words may have taken their place
}
