package mend

import (
	"bytes"
	"slices"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// openCall is a call that the engine parsed, and that has not ended.
type openCall struct {
	id, name span.Text
	// tool and walker are nil if the name is no declared tool's. The call is then passed on as it is.
	tool   *tool
	walker *walker
	// sent is how many bytes of the arguments the client has had.
	sent int
	// mayRepeat is true if this may be an earlier call over again. It is then held back until it ends.
	mayRepeat bool
}

// sentCall is a call that the client has had.
type sentCall struct {
	id, name  span.Text
	arguments []byte
	wasText   bool
}

// mayBeRepeatedBy reports whether an engine that sends a call could be sending this one again.
// It does that under the same id or under none, or after it has left the call in the text.
func (s sentCall) mayBeRepeatedBy(call *openCall) bool {
	sameID := len(s.id) > 0 && (len(call.id) == 0 || bytes.Equal(s.id, call.id))
	return (sameID || s.wasText) && bytes.Equal(s.name, call.name)
}

func (c *choice) startCall(e *dialect.Event) {
	call := &openCall{id: bytes.Clone(e.ID), name: bytes.Clone(e.Name), tool: c.r.tools.find(e.Name.String())}
	c.open = call
	if call.tool != nil {
		if call.tool.name.String() != e.Name.String() {
			c.r.repairs.Add(repair.ToolName)
		}
		call.name = call.tool.name
		call.walker = newWalker(call.tool.schema())
		call.mayRepeat = slices.ContainsFunc(c.sent, func(s sentCall) bool { return s.mayBeRepeatedBy(call) })
	}
	if !call.mayRepeat {
		c.sendStart(call.id, call.name)
	}
}

func (c *choice) addArguments(e *dialect.Event) {
	call := c.open
	if call.tool == nil {
		c.r.send(*e)
		return
	}
	w := call.walker
	w.write(c.r.decode(e.Text))
	// Until the first key has come, the object may be an envelope, or an empty one that the real one follows.
	if call.mayRepeat || w.firstKey == nil || call.tool.isEnvelopeKey(*w.firstKey) {
		return
	}
	c.sendArguments(w.out[call.sent:w.settled()])
	call.sent = w.settled()
}

func (c *choice) endCall(e *dialect.Event) {
	call := c.open
	c.open = nil
	if call.tool == nil {
		c.r.send(*e)
		return
	}
	arguments, state, repairs := call.finish(e)
	if call.mayRepeat {
		isSame := func(s sentCall) bool { return s.mayBeRepeatedBy(call) && sameJSON(s.arguments, arguments) }
		if state == dialect.CallComplete && slices.ContainsFunc(c.sent, isSame) {
			c.r.repairs.Add(repair.ArgumentsForm)
			return
		}
		c.sendStart(call.id, call.name)
	}
	c.r.repairs.Add(repairs...)
	c.sendArguments(arguments[call.sent:])
	c.sendEnd(sentCall{id: call.id, name: call.name, arguments: arguments}, state)
}

// finish returns the call's whole arguments, which start with those that were sent.
func (call *openCall) finish(e *dialect.Event) ([]byte, dialect.CallState, repair.List) {
	w := call.walker
	asWalked := append(w.out, w.rest...)
	if e.State == dialect.CallCut {
		return asWalked, dialect.CallCut, nil
	}
	if call.sent > 0 && isBlank(w.rest) && isObject(w.out) {
		return w.out, dialect.CallComplete, w.repairs
	}
	mended, repairs := call.tool.mend(e.Arguments)
	if isObject(mended) && bytes.HasPrefix(mended, w.out[:call.sent]) {
		return mended, dialect.CallComplete, repairs
	}
	return asWalked, dialect.CallMalformed, nil
}

// sendFound sends the calls that were written as text. where says in which text.
func (c *choice) sendFound(calls []foundCall, where repair.Kind) {
	for _, call := range calls {
		c.blank = nil
		c.beginAnswer()
		c.r.repairs.Add(where)
		c.sendStart(span.Escape(call.id), call.tool.name)
		c.sendArguments(call.arguments)
		c.sendEnd(sentCall{name: call.tool.name, arguments: call.arguments, wasText: true}, dialect.CallComplete)
	}
}

func (c *choice) sendStart(id, name span.Text) {
	c.r.send(dialect.Event{Kind: dialect.CallStart, Choice: c.index, ID: id, Name: name})
}

func (c *choice) sendArguments(text []byte) { c.sendText(dialect.ArgumentsDelta, text) }

func (c *choice) sendEnd(call sentCall, state dialect.CallState) {
	c.r.send(dialect.Event{Kind: dialect.CallEnd, Choice: c.index, Arguments: call.arguments, State: state})
	c.sent = append(c.sent, call)
}
