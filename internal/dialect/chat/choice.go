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
	// queue starts with the call that is being relayed.
	queue []*block
	// calls holds every call so far.
	calls []*block
	// tokenChunks counts the chunks that held at least one token.
	tokenChunks int64
	// uncountedBytes is the content that has come since the last of those.
	uncountedBytes int64

	stop     dialect.Stop
	finished bool
	// unsealedField names the field in which a provider's reasoning came, until that reasoning is sealed.
	unsealedField span.Text
}

// block is a call, or text that waits behind one.
type block struct {
	// kind is CallStart, or the kind of the text.
	kind     dialect.EventKind
	id, name span.Text
	// unsent is the text, or the arguments, that the writer has not been given.
	unsent span.Text

	// slot is the engine's index for the call, or -1.
	slot int64
	// arguments are decoded.
	arguments []byte
	nesting   nesting
	// fields are the call's members that we do not know.
	fields []byte
	// signature is Gemini's signature of the thought that led to the call.
	signature span.Text
	// namedAgain is true if the call's name came again after its arguments had closed.
	namedAgain bool
	// started and ended say whether the writer has had the CallStart and the CallEnd.
	started, ended bool
	state          dialect.CallState
}

// read reads one entry of choices. whole is true if the answer was not streamed.
func (c *choice) read(v span.Value, whole bool) error {
	var delta, finish span.Value
	if c.r.readsText {
		delta = v.Get("text")
	}
	for key, member := range v.Members() {
		switch string(key.Keyword()) {
		case "index":
		case "delta", "message":
			delta = member.Or(delta)
		case "finish_reason":
			finish = member
		case "usage": // Moonshot puts it here.
			c.r.counts.readUsage(member)
		case "stop_reason", "matched_stop": // These are vLLM's and SGLang's.
			if member.Kind() == span.String {
				c.stop.Sequence = bytes.Clone(member.Text())
			}
			c.r.sendField(dialect.ChoiceField, c.index, key, member)
		default:
			c.r.sendField(dialect.ChoiceField, c.index, key, member)
		}
	}
	if err := c.readDelta(delta, whole); err != nil {
		return err
	}
	switch string(finish.Keyword()) {
	case "":
		c.finished = c.finished || whole && delta.Set()
		return nil
	case "length", "max_tokens", "model_length":
		c.stop.Reason = dialect.HitCap
	case "content_filter":
		c.stop.Reason = dialect.Filtered
	case "abort", "error", "insufficient_system_resource":
		return dialect.EngineFailure(http.StatusBadGateway, "the engine gave up on the answer ("+finish.String()+")", nil)
	}
	c.finished = true
	return nil
}

func (c *choice) readDelta(v span.Value, whole bool) error {
	var content, refusal, calls span.Value
	hasReasoning := false
	if c.r.readsText && v.Kind() == span.String {
		content = v
	}
	for key, member := range v.Members() {
		switch string(key.Keyword()) {
		case "role":
		case "content":
			content = member
		case "refusal":
			refusal = member
		case "reasoning", "reasoning_content":
			hasReasoning = true
		case "tool_calls":
			calls = member
		default:
			c.r.sendField(dialect.MessageField, c.index, key, member)
		}
	}
	if content.Len() > dialect.MaxBlocks {
		return dialect.ErrTooManyBlocks
	}
	if c.isFull() {
		_, reasoning := reasoningOf(v)
		if len(reasoning)+len(content.Text())+len(refusal.Text()) > 0 || !content.Empty() || !calls.Empty() {
			c.dropToken()
		}
		return nil
	}

	if whole && c.cutWhole(v, content.Text()) {
		return nil
	}

	bytesBefore := c.r.contentBytes
	if hasReasoning {
		name, text := reasoningOf(v)
		c.text(dialect.ReasoningDelta, name, text)
	}
	c.text(dialect.TextDelta, nil, content.Text())
	for part := range content.Items() {
		c.text(dialect.TextDelta, nil, part.Get("text").Text())
	}
	c.text(dialect.RefusalDelta, nil, refusal.Text())

	for call := range calls.Items() {
		if err := c.readCall(call, whole); err != nil {
			return err
		}
	}
	c.countChunk(c.r.contentBytes - bytesBefore)
	return nil
}

// text sends a piece of text, or queues it if a call is open. name is the field of a piece of reasoning.
func (c *choice) text(kind dialect.EventKind, name, text span.Text) {
	if len(text) == 0 {
		return
	}
	c.r.countDelta(text)
	if len(c.queue) == 0 {
		c.sendText(kind, name, text)
		return
	}
	if c.queue[len(c.queue)-1].kind != kind {
		c.enqueue(&block{kind: kind, name: name})
	}
	last := c.queue[len(c.queue)-1]
	last.unsent = append(last.unsent, text...)
	c.advance(false)
}

func (c *choice) enqueue(b *block) {
	c.r.blocks++
	c.queue = append(c.queue, b)
}

func (c *choice) sendText(kind dialect.EventKind, name, text span.Text) {
	if kind != dialect.ReasoningDelta {
		c.sealReasoning()
	} else if c.r.server.API == Compatible {
		c.unsealedField = name
	}
	c.r.event = dialect.Event{Kind: kind, Choice: c.index, Name: name, Text: text}
	c.r.sendContent()
}

// sealReasoning marks the reasoning so far as this provider's, if there is any, so that it gets it back.
func (c *choice) sealReasoning() {
	c.sendSeal(c.unsealedField)
	c.unsealedField = nil
}

// sendSeal gives the client data that Adapt finds in the next turn, if there is any.
func (c *choice) sendSeal(data span.Text) {
	if len(data) > 0 {
		c.r.event = dialect.Event{Kind: dialect.Seal, Choice: c.index, Name: span.Text(c.r.server.Name), Text: data}
		c.r.sendContent()
	}
}

// advance relays what it can of the queue. A call ends when its arguments have
// closed and something follows it, or when the answer is over.
func (c *choice) advance(over bool) {
	for len(c.queue) > 0 {
		b := c.queue[0]
		switch {
		case b.kind != dialect.CallStart:
			c.sendText(b.kind, b.name, b.unsent)
		case over, b.isComplete() && len(c.queue) > 1:
			c.endCall(b)
		default:
			// The dispatcher's call is held back, since its arguments name the real tool.
			if len(b.name) > 0 && len(b.arguments) > 0 && string(b.name) != dispatcher {
				c.relayCall(b)
			}
			return
		}
		b.unsent = nil
		c.queue = c.queue[1:]
	}
}

// end sends the rest of the choice and says how it ended. It goes by the content
// rather than the engine's word: engines report tool_calls for a call that the
// cap cut, and stop for a whole one.
func (c *choice) end(atCap bool) dialect.Stop {
	if len(c.calls) > 0 && (atCap || c.stop.Reason == dialect.HitCap) {
		c.stop.Reason = dialect.HitCap
		c.calls[len(c.calls)-1].markCut()
	}
	c.advance(true)
	c.sealReasoning()
	switch {
	case c.stop.Reason != dialect.Finished:
	case slices.ContainsFunc(c.calls, func(b *block) bool { return b.state == dialect.CallCut }):
		c.stop.Reason = dialect.HitCap
	case slices.ContainsFunc(c.calls, func(b *block) bool { return b.started }):
		c.stop.Reason = dialect.CalledTools
	}
	return c.stop
}

// markCut keeps a call from passing for one that has no arguments, or for a
// whole one because the engine closed its brackets.
func (b *block) markCut() {
	if len(b.arguments) == 0 {
		b.name = nil // A call without a name is dropped.
	} else {
		b.state = dialect.CallCut
	}
}
