package chat

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

const maxCalls = 4096 // in one choice

// call reads one entry of tool_calls, which in a stream is a fragment.
func (c *choice) call(v span.Value, whole bool) error {
	function := v.Get("function")
	id, name, arguments := v.Get("id").Text(), function.Get("name").Text(), argumentsOf(function.Get("arguments"))
	slot, ok := v.Get("index").Count()
	if !ok {
		slot = -1
	}
	b := c.find(slot, id)
	if n := len(c.calls); b == nil && n > 0 && len(name) == 0 && c.calls[n-1].takesStray(id, arguments) {
		b = c.calls[n-1]
	}
	switch {
	case whole || b == nil:
		b = nil
	case len(name) > 0 && len(b.name) > 0 && !bytes.Equal(name, b.name) && (len(b.arguments) > 0 || v.Get("type").Set()):
		b = nil // another call under the same index and id
	case b.complete() && isBlank(arguments):
		b.renamed = b.renamed || len(name) > 0
		b.keepFields(v)
		return nil
	case b.complete() && (len(name) > 0 || b.renamed):
		name, b = b.name, nil // the same tool again
	case b.ended:
		return errors.New("a tool call went on after its end")
	}
	if b == nil {
		if len(c.calls) == maxCalls {
			return fmt.Errorf("more than %d tool calls", maxCalls)
		}
		b = &block{kind: dialect.CallStart, slot: slot}
		c.calls, c.queue = append(c.calls, b), append(c.queue, b)
	}
	if len(b.id) == 0 {
		b.id = bytes.Clone(id)
	}
	if !bytes.Equal(name, b.name) {
		b.name = append(b.name, name...)
		c.r.size += int64(len(name))
	}
	b.keepFields(v)
	if extra := v.Get("extra_content"); extra.Set() && c.r.server.API == Gemini {
		b.signature = bytes.Clone(extra.Get("google").Get("thought_signature").Text())
	}
	if c.r.count(arguments); len(b.arguments) > 0 || !isBlank(arguments) {
		n := len(b.arguments)
		b.unsent, b.arguments = append(b.unsent, arguments...), arguments.AppendDecoded(b.arguments)
		b.nesting.scan(b.arguments[n:])
	}
	c.advance(false)
	return nil
}

func (b *block) complete() bool { return b.nesting.closed && len(b.name) > 0 }

// takesStray reports whether nameless arguments under an unknown id or index go on
// with b. As a call of their own they would be dropped, and b left without them.
func (b *block) takesStray(id, arguments span.Text) bool {
	switch {
	case len(b.name) == 0 || b.complete() || isBlank(arguments):
		return false
	case len(b.arguments) == 0:
		return len(id) == 0
	}
	return arguments[0] != '{'
}

// find returns the latest call that a fragment could continue. A new id starts a new call.
func (c *choice) find(slot int64, id span.Text) *block {
	for _, b := range slices.Backward(c.calls) {
		if (slot < 0 || b.slot < 0 || slot == b.slot) && (len(id) == 0 || bytes.Equal(id, b.id) || len(b.id) == 0 && !b.started) {
			return b
		}
	}
	return nil
}

// argumentsOf also takes the object that some engines send in place of a string.
func argumentsOf(v span.Value) span.Text {
	if v.Kind() == span.String {
		return v.Text()
	}
	return span.AppendEscaped(nil, v.Raw())
}

func isBlank(t span.Text) bool {
	return len(t) == 0 || (t[0] == ' ' || t[0] == '\\') && len(bytes.TrimSpace(t.Decoded())) == 0
}

func (b *block) keepFields(call span.Value) {
	for key, v := range call.Members() {
		if !callFields[string(key.Word())] && v.Set() {
			b.fields = span.AppendRaw(append(span.AppendComma(b.fields), key.Raw()...), ":", v.Raw())
		}
	}
}

func (c *choice) relay(b *block) {
	r := c.r
	if !b.started {
		c.seal(c.thought)
		c.seal(b.signature)
		b.started, r.event = true, dialect.Event{Kind: dialect.CallStart, Choice: c.index, ID: b.id, Name: b.name}
		r.send()
	}
	if len(b.unsent) > 0 {
		r.event = dialect.Event{Kind: dialect.ArgumentsDelta, Choice: c.index, Text: b.unsent}
		r.send()
		b.unsent = b.unsent[:0]
	}
}

// endCall never repairs arguments. A call without a name is dropped.
func (c *choice) endCall(b *block) {
	if b.ended = true; len(b.name) == 0 {
		return
	}
	var doc span.Doc
	if string(b.name) == dispatcher {
		b.undispatch(&doc)
	}
	if len(b.arguments) == 0 {
		b.arguments, b.unsent = []byte("{}"), span.Text("{}")
	}
	switch input, _ := doc.Parse(b.arguments); {
	case b.state == dialect.CallCut:
	case input.Kind() == span.Object:
		b.arguments = input.Raw()
	case b.nesting.depth > 0:
		b.state = dialect.CallCut
	default:
		b.state = dialect.CallMalformed
	}
	c.relay(b)
	if len(b.fields) > 0 {
		fields, _ := doc.Parse(slices.Concat([]byte("{"), b.fields, []byte("}")))
		for key, v := range fields.Members() {
			c.r.field(dialect.CallField, c.index, key, v)
		}
	}
	c.r.event = dialect.Event{Kind: dialect.CallEnd, Choice: c.index, Arguments: b.arguments, State: b.state}
	c.r.send()
}

// nesting follows JSON text far enough to know when its outermost value closes.
type nesting struct {
	depth                    int
	quoted, escaping, closed bool
}

func (n *nesting) scan(text []byte) {
	for _, c := range text {
		switch {
		case n.escaping:
			n.escaping = false
		case c == '"':
			n.quoted = !n.quoted
		case n.quoted:
			n.escaping = c == '\\'
		case c == '{' || c == '[':
			n.depth++
			n.closed = false
		case c == '}' || c == ']':
			n.depth--
			n.closed = n.depth <= 0
		}
	}
}
