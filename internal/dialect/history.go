package dialect

import (
	"bytes"
	"cmp"
	"iter"
	"slices"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect/span"
)

// History makes room for a list of messages, and yields them as Items does.
func (r *Reading) History(list span.Value) iter.Seq[span.Value] {
	count := min(list.Len(), r.maxPieces())
	r.Messages = slices.Grow(r.Messages, count+count/8) // One message can hold several results.
	r.locations = slices.Grow(r.locations, count)
	return r.Items(list)
}

// Add appends a message. It strips Claude Code's billing line, which differs
// between conversations and would spoil the prefix cache.
func (r *Reading) Add(m Message) {
	if m.Role == System {
		for i, p := range m.Parts {
			m.Parts[i].Text = withoutBillingLine(p.Text)
		}
		m.Parts = slices.DeleteFunc(m.Parts, func(p Part) bool { return p.Kind == TextPart && len(p.Text) == 0 })
		if len(m.Parts) == 0 {
			return
		}
	}
	r.Messages = append(r.Messages, m)
	if m.Role == Assistant {
		r.afterAnswer = len(r.Messages)
		r.lastAnswer = len(r.locations)
	}
}

func withoutBillingLine(t span.Text) span.Text {
	if !bytes.HasPrefix(t, []byte("x-anthropic-billing-header:")) {
		return t
	}
	_, rest, _ := bytes.Cut(t.Decoded(), []byte("\n"))
	return span.EscapeBytes(bytes.TrimLeft(rest, "\r\n"))
}

// Join is Add for dialects in which neighbours of one role are one turn.
func (r *Reading) Join(m Message) {
	n := len(r.Messages)
	if n == 0 || r.Messages[n-1].Role != m.Role || m.Role == System {
		r.Add(m)
		return
	}
	r.Messages[n-1].absorb(m)
}

// absorb appends the content of the next message to m.
func (m *Message) absorb(next Message) {
	for _, s := range next.Sealed {
		s.Parts += len(m.Parts)
		s.Calls += len(m.Calls)
		m.Sealed = append(m.Sealed, s)
	}
	if cap(m.Parts)-len(m.Parts) < len(next.Parts) { // Doubling leaves less garbage than append does.
		m.Parts = slices.Grow(m.Parts, len(m.Parts)+len(next.Parts))
	}
	m.Parts = append(m.Parts, next.Parts...)
	m.Reasoning = append(m.Reasoning, next.Reasoning...)
	m.Calls = append(m.Calls, next.Calls...)
	m.Listed = m.Listed || next.Listed
	m.Marker = cmp.Or(next.Marker, m.Marker)
}

// AddResult adds a tool's result. Engines want it straight after its call, so
// it passes the few messages that may have come between.
func (r *Reading) AddResult(m Message) {
	const mostPassed = 16
	m.Role = ToolResult
	if len(r.Messages) == cap(r.Messages) { // Doubling leaves less garbage than append does.
		r.Messages = slices.Grow(r.Messages, len(r.Messages))
	}
	if r.afterAnswer == 0 || len(r.Messages)-r.afterAnswer > mostPassed {
		r.Add(m)
		return
	}
	if r.afterAnswer < len(r.Messages) {
		r.Repairs.Add(repair.PairedCalls)
	}
	r.Messages = slices.Insert(r.Messages, r.afterAnswer, m)
	r.afterAnswer++
}

// Arguments turns the arguments of a call in the history into an object, so
// that one broken call does not fail every later turn.
func (r *Reading) Arguments(v span.Value) []byte {
	switch {
	case v.Kind() == span.Object:
		return v.Raw()
	case !v.Set(), v.Kind() == span.String && v.Text().Blank():
		return []byte("{}")
	case v.Kind() != span.String:
		length := span.EscapedLen(v.Raw())
		if !r.Expand(v, length) {
			return nil
		}
		return AppendMalformed(make([]byte, 0, len(malformedStart)+length+len(malformedEnd)), v.Raw())
	}
	if parsed, _ := r.scratch.ParseOutline(v.Word(), 0); parsed.Kind() == span.Object {
		return parsed.Raw()
	}
	return slices.Concat([]byte(malformedStart), v.Text(), []byte(malformedEnd))
}

// These enclose broken arguments, in an object that shows them and sets none.
const (
	malformedStart = `{"INVALID_JSON":"`
	malformedEnd   = `"}`
)

// AppendMalformed appends an object that shows broken arguments and sets none of them.
func AppendMalformed(dst, arguments []byte) []byte {
	dst = append(dst, malformedStart...)
	dst = span.AppendEscaped(dst, arguments)
	return append(dst, malformedEnd...)
}
