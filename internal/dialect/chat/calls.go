package chat

import (
	"bytes"
	"errors"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// A fragment is one entry of tool_calls. In a stream it is any piece of a call.
type fragment struct {
	// slot is the engine's index for the call, or -1.
	slot                int64
	id, name, arguments span.Text
	// value is the entry as it came.
	value span.Value
}

func fragmentOf(v span.Value) fragment {
	function := v.Get("function")
	f := fragment{
		slot:      -1,
		id:        v.Get("id").Text(),
		name:      function.Get("name").Text(),
		arguments: argumentsOf(function.Get("arguments")),
		value:     v,
	}
	if slot, ok := v.Get("index").Count(); ok {
		f.slot = slot
	}
	return f
}

// argumentsOf also takes the object that some engines send in place of a string.
func argumentsOf(v span.Value) span.Text {
	if v.Kind() == span.String {
		return v.Text()
	}
	return span.EscapeBytes(v.Raw())
}

// readCall reads one entry of tool_calls.
func (c *choice) readCall(v span.Value, whole bool) error {
	f := fragmentOf(v)
	var b *block
	if !whole {
		b = c.callOf(&f)
	}
	switch {
	case b == nil:
	case b.isOtherThan(&f):
		b = nil
	case b.isComplete() && f.arguments.Blank():
		b.namedAgain = b.namedAgain || len(f.name) > 0
		b.keepFields(v)
		return nil
	case b.isComplete() && (len(f.name) > 0 || b.namedAgain): // The same tool is called again.
		f.name = b.name
		b = nil
	case b.ended:
		return errors.New("a tool call went on after its end")
	}
	if b == nil {
		if c.r.blocks >= dialect.MaxBlocks {
			return dialect.ErrTooManyBlocks
		}
		b = &block{kind: dialect.CallStart, slot: f.slot}
		c.calls = append(c.calls, b)
		c.enqueue(b)
	}
	c.extendCall(b, &f)
	c.advance(false)
	return nil
}

// callOf returns the latest call that a fragment could continue, or nil. A new id starts a new call.
func (c *choice) callOf(f *fragment) *block {
	for _, b := range slices.Backward(c.calls) {
		sameSlot := f.slot < 0 || b.slot < 0 || f.slot == b.slot
		sameID := len(f.id) == 0 || bytes.Equal(f.id, b.id) || len(b.id) == 0 && !b.started
		if sameSlot && sameID {
			return b
		}
	}
	if n := len(c.calls); n > 0 && c.calls[n-1].takesStray(f) {
		return c.calls[n-1]
	}
	return nil
}

// takesStray reports whether nameless arguments under an unknown id or index go on
// with b. As a call of their own they would be dropped, and b left without them.
func (b *block) takesStray(f *fragment) bool {
	switch {
	case len(f.name) > 0, len(b.name) == 0, b.isComplete(), f.arguments.Blank():
		return false
	case len(b.arguments) == 0:
		return len(f.id) == 0
	}
	return f.arguments[0] != '{'
}

// isOtherThan reports whether a fragment starts another call under b's index and id, and does not go on with b's name.
func (b *block) isOtherThan(f *fragment) bool {
	otherName := len(f.name) > 0 && len(b.name) > 0 && !bytes.Equal(f.name, b.name)
	return otherName && (len(b.arguments) > 0 || f.value.Get("type").Set())
}

// isComplete reports whether the call has a name, and arguments that have closed.
func (b *block) isComplete() bool { return b.nesting.closed && len(b.name) > 0 }

func (c *choice) extendCall(b *block, f *fragment) {
	if len(b.id) == 0 {
		b.id = bytes.Clone(f.id)
	}
	if !bytes.Equal(f.name, b.name) {
		b.name = append(b.name, f.name...)
		c.r.contentBytes += int64(len(f.name))
	}
	b.keepFields(f.value)
	if extra := f.value.Get("extra_content"); extra.Set() && c.r.server.API == Gemini {
		b.signature = bytes.Clone(extra.Get("google").Get("thought_signature").Text())
	}
	c.r.countDelta(f.arguments)
	if len(b.arguments) == 0 && f.arguments.Blank() {
		return
	}
	scanned := len(b.arguments)
	b.unsent = append(b.unsent, f.arguments...)
	b.arguments = f.arguments.AppendDecoded(b.arguments)
	b.nesting.scan(b.arguments[scanned:])
}

func (b *block) keepFields(call span.Value) {
	for key, v := range call.Members() {
		if !callFields[string(key.Keyword())] && v.Set() {
			b.fields = append(span.AppendComma(b.fields), key.Raw()...)
			b.fields = span.AppendRaw(b.fields, ":", v.Raw())
		}
	}
}

// relayCall gives the writer what it has not had of a call.
func (c *choice) relayCall(b *block) {
	if !b.started {
		c.sealReasoning()
		c.sendSeal(b.signature)
		b.started = true
		c.r.event = dialect.Event{Kind: dialect.CallStart, Choice: c.index, ID: b.id, Name: b.name}
		c.r.sendContent()
	}
	if len(b.unsent) > 0 {
		c.r.event = dialect.Event{Kind: dialect.ArgumentsDelta, Choice: c.index, Text: b.unsent}
		c.r.sendContent()
		b.unsent = b.unsent[:0]
	}
}

// endCall never repairs arguments. A call without a name is dropped.
func (c *choice) endCall(b *block) {
	b.ended = true
	if len(b.name) == 0 {
		return
	}
	if string(b.name) == dispatcher {
		b.undispatch()
	}
	if len(b.arguments) == 0 {
		b.arguments = []byte("{}")
		b.unsent = span.Text("{}")
	}
	b.judgeArguments()
	c.relayCall(b)
	if len(b.fields) > 0 {
		fields, _ := new(span.Doc).Parse(slices.Concat([]byte("{"), b.fields, []byte("}"))) // They were read as JSON.
		for key, v := range fields.Members() {
			c.r.sendField(dialect.CallField, c.index, key, v)
		}
	}
	c.r.event = dialect.Event{Kind: dialect.CallEnd, Choice: c.index, Arguments: b.arguments, State: b.state}
	c.r.sendContent()
}

// judgeArguments sets the state of a call that has ended, unless it is known to be cut.
func (b *block) judgeArguments() {
	if b.state == dialect.CallCut {
		return
	}
	switch input := span.Outline(b.arguments, 0); {
	case input.Kind() == span.Object:
		b.arguments = input.Raw()
	case b.nesting.depth > 0:
		b.state = dialect.CallCut
	default:
		b.state = dialect.CallMalformed
	}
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
