package chat

import (
	"bytes"
	"net/http"
	"slices"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// choice turns one choice's deltas into events, one block at a time. A call is
// relayed as it comes; what the engine interleaves with it waits in the queue.
type choice struct {
	r     *Reader
	index int
	queue []*block // the first is the call being relayed
	calls []*block // all so far

	tokenChunks int64 // tokenChunks counts the chunks that held at least one token.

	stop     dialect.Stop
	finished bool
	thought  span.Text // the field of reasoning that awaits its seal
}

// block is a call, or text that waits behind one.
type block struct {
	kind     dialect.EventKind
	id, name span.Text
	unsent   span.Text

	slot      int64 // the engine's index for the call, or -1
	arguments []byte
	nesting   nesting
	fields    []byte    // its unknown members
	signature span.Text // Gemini's, of the thought that led to it
	renamed   bool      // its name came again after its arguments had closed
	started   bool
	ended     bool
	state     dialect.CallState
}

func (c *choice) read(v span.Value, whole bool) error {
	var delta, finish span.Value
	for key, member := range v.Members() {
		switch string(key.Word()) {
		case "index":
		case "delta", "message":
			delta = member.Or(delta)
		case "finish_reason":
			finish = member
		case "usage": // Moonshot's place for it
			c.r.counts.readUsage(member)
		case "stop_reason", "matched_stop": // vLLM's and SGLang's
			if member.Kind() == span.String {
				c.stop.Sequence = bytes.Clone(member.Text())
			}
			fallthrough
		default:
			c.r.field(dialect.ChoiceField, c.index, key, member)
		}
	}
	if err := c.delta(delta, whole); err != nil {
		return err
	}
	switch string(finish.Word()) {
	case "":
		c.finished = c.finished || whole && delta.Set()
		return nil
	case "length", "max_tokens", "model_length":
		c.stop.Reason = dialect.HitCap
	case "content_filter":
		c.stop.Reason = dialect.Filtered
	case "abort", "error", "insufficient_system_resource":
		return failed(http.StatusBadGateway, "the engine gave up on the answer ("+finish.String()+")", nil)
	}
	c.finished = true
	return nil
}

func (c *choice) delta(v span.Value, whole bool) error {
	var content, refusal, calls span.Value
	reasons := false
	for key, member := range v.Members() {
		switch string(key.Word()) {
		case "role":
		case "content":
			content = member
		case "refusal":
			refusal = member
		case "reasoning", "reasoning_content":
			reasons = true
		case "tool_calls":
			calls = member
		default:
			c.r.field(dialect.MessageField, c.index, key, member)
		}
	}
	if c.isFull() {
		_, reasoning := reasoningOf(v)
		if len(reasoning)+len(content.Text())+len(refusal.Text()) > 0 || !content.Empty() || !calls.Empty() {
			c.dropToken()
		}
		return nil
	}
	sizeBefore := c.r.size
	if reasons {
		name, text := reasoningOf(v)
		c.text(dialect.ReasoningDelta, name, text)
	}
	c.text(dialect.TextDelta, nil, content.Text())
	for part := range content.Items() {
		c.text(dialect.TextDelta, nil, part.Get("text").Text())
	}
	c.text(dialect.RefusalDelta, nil, refusal.Text())
	hasText := c.r.size > sizeBefore
	for call := range calls.Items() {
		if err := c.call(call, whole); err != nil {
			return err
		}
	}
	// Some providers cut a call's arguments into pieces that are smaller than a token.
	if hasText || c.r.size > sizeBefore && c.r.server.API == Engine {
		c.countToken()
	}
	return nil
}

// countToken counts a chunk that held at least one token.
func (c *choice) countToken() {
	c.tokenChunks++
	c.r.tokenChunks++
}

// isFull reports whether the choice has had as many tokens as its cap allows.
func (c *choice) isFull() bool { return c.r.maxTokens > 0 && c.tokenChunks >= c.r.maxTokens }

// dropToken counts a chunk past the cap. The client does not get it, since nobody would pay for it.
func (c *choice) dropToken() {
	c.countToken()
	c.stop.Reason = dialect.HitCap
}

func (c *choice) text(kind dialect.EventKind, name, text span.Text) {
	if len(text) == 0 {
		return
	}
	c.r.count(text)
	if len(c.queue) == 0 {
		c.send(kind, name, text)
		return
	}
	if c.queue[len(c.queue)-1].kind != kind {
		c.queue = append(c.queue, &block{kind: kind, name: name})
	}
	last := c.queue[len(c.queue)-1]
	last.unsent = append(last.unsent, text...)
	c.advance(false)
}

func (c *choice) send(kind dialect.EventKind, name, text span.Text) {
	if kind != dialect.ReasoningDelta {
		c.seal(c.thought)
	} else if c.r.server.API == Compatible {
		c.thought = name
	}
	c.r.event = dialect.Event{Kind: kind, Choice: c.index, Name: name, Text: text}
	c.r.send()
}

// seal gives the client data that Adapt finds in the next turn, if there is any.
func (c *choice) seal(data span.Text) {
	if c.thought = nil; len(data) > 0 {
		c.r.event = dialect.Event{Kind: dialect.Seal, Choice: c.index, Name: span.Text(c.r.server.Name), Text: data}
		c.r.send()
	}
}

// advance relays what it can. A call ends when its arguments have closed and
// something follows it, or when the answer is over.
func (c *choice) advance(over bool) {
	for ; len(c.queue) > 0; c.queue = c.queue[1:] {
		b := c.queue[0]
		if b.kind != dialect.CallStart {
			c.send(b.kind, b.name, b.unsent)
			continue
		}
		if over || b.complete() && len(c.queue) > 1 {
			c.endCall(b)
			continue
		}
		if len(b.name) > 0 && len(b.arguments) > 0 && string(b.name) != dispatcher {
			c.relay(b)
		}
		return
	}
}

// end goes by the content rather than the engine's word: engines report
// tool_calls for a call that the cap cut, and stop for a whole one.
func (c *choice) end(atCap bool) dialect.Stop {
	if n := len(c.calls); n > 0 && (atCap || c.stop.Reason == dialect.HitCap) {
		c.stop.Reason = dialect.HitCap
		// A cut call must not pass for one that has no arguments, nor for a
		// whole one because the engine closed its brackets.
		if last := c.calls[n-1]; len(last.arguments) == 0 {
			last.name = nil
		} else {
			last.state = dialect.CallCut
		}
	}
	c.advance(true)
	c.seal(c.thought)
	switch {
	case c.stop.Reason != dialect.Finished:
	case slices.ContainsFunc(c.calls, func(b *block) bool { return b.state == dialect.CallCut }):
		c.stop.Reason = dialect.HitCap
	case slices.ContainsFunc(c.calls, func(b *block) bool { return b.started }):
		c.stop.Reason = dialect.CalledTools
	}
	return c.stop
}
