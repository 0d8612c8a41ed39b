package mend

import (
	"bytes"

	"launchpad/internal/base/repair"
	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// choice mends one choice of an answer. Text goes through thinking, then stop, then text.
type choice struct {
	r     *Reader
	index int

	thinking        thinkLifter
	stop            stopMatcher
	text, reasoning callFinder
	// reasoningField names the field in which a chat client gets the reasoning.
	reasoningField span.Text
	// seal waits for the reasoning that is held back, if there is any.
	seal *dialect.Event
	// blank is the white space with which the text has begun, while nothing else has come.
	blank []byte
	// hasAnswer is true once there has been a call, or text that is not white space.
	hasAnswer bool

	open *openCall
	sent []sentCall
}

func newChoice(r *Reader, index int) *choice {
	c := &choice{r: r, index: index, reasoningField: span.Text("reasoning_content")}
	c.thinking = thinkLifter{await: r.options.AwaitThinkEnd}
	c.stop = stopMatcher{sequences: r.stops}
	if r.continues {
		c.thinking.state = plainText
	} else {
		c.text = callFinder{tools: r.tools, takesBare: !r.wantsJSON}
		c.reasoning = callFinder{tools: r.tools}
	}
	return c
}

func (c *choice) read(e *dialect.Event) {
	if c.stop.matched != nil {
		return
	}
	switch e.Kind {
	case dialect.ReasoningDelta:
		c.thinking.await = false // The engine parses the reasoning itself.
		c.reasoningField = append(c.reasoningField[:0], e.Name...)
		c.reason(c.r.decode(e.Text))
	case dialect.Seal:
		c.seal = &dialect.Event{Kind: dialect.Seal, Choice: c.index, Name: bytes.Clone(e.Name), Text: bytes.Clone(e.Text)}
		if !c.reasoning.isHolding() {
			c.releaseReasoning()
		}
	case dialect.TextDelta:
		c.thinking.write(c.r.decode(e.Text), c)
	case dialect.CallStart:
		c.endText(true)
		c.beginAnswer()
		c.startCall(e)
	case dialect.ArgumentsDelta:
		c.addArguments(e)
	case dialect.CallEnd:
		c.endCall(e)
	default:
		c.endText(false)
		c.beginAnswer()
		c.r.send(*e)
	}
}

// reason takes a piece of reasoning.
func (c *choice) reason(text []byte) { c.sendText(dialect.ReasoningDelta, c.reasoning.write(text)) }

// say takes a piece of text that is not reasoning.
func (c *choice) say(text []byte) { c.showText(c.text.write(c.stop.write(text))) }

// showText sends text that is known to be no call.
func (c *choice) showText(text []byte) {
	if !c.hasAnswer {
		if isBlank(text) {
			c.blank = append(c.blank, text...)
			return
		}
		c.beginAnswer()
	}
	c.sendText(dialect.TextDelta, text)
}

// beginAnswer comes before the first text or call. A call at the end of the reasoning was then only a draft.
func (c *choice) beginAnswer() {
	c.hasAnswer = true
	c.releaseReasoning()
	c.sendText(dialect.TextDelta, c.blank)
	c.blank = nil
}

func (c *choice) releaseReasoning() {
	held, _ := c.reasoning.finish(false)
	c.sendText(dialect.ReasoningDelta, held)
	if c.seal != nil {
		c.r.send(*c.seal)
		c.seal = nil
	}
}

func (c *choice) sendText(kind dialect.EventKind, text []byte) {
	if len(text) == 0 {
		return
	}
	e := dialect.Event{Kind: kind, Choice: c.index, Text: c.r.escape(text)}
	if kind == dialect.ReasoningDelta {
		e.Name = c.reasoningField
	}
	c.r.send(e)
}

// endText sends the text that was held back. With recoverCalls set, the calls that it ends in are sent as calls.
func (c *choice) endText(recoverCalls bool) {
	c.thinking.flush(c)
	c.showText(c.text.write(c.stop.flush()))
	text, calls := c.text.finish(recoverCalls && c.stop.matched == nil)
	c.showText(text)
	c.sendFound(calls, repair.CallInText)
}

// end sends the rest of the choice, and corrects how it ended.
func (c *choice) end(stop *dialect.Stop) {
	isWhole := stop.Reason == dialect.CalledTools || stop.Reason == dialect.Finished && len(stop.Sequence) == 0
	c.endText(isWhole)
	if c.stop.matched != nil {
		*stop = dialect.Stop{Sequence: span.EscapeBytes(c.stop.matched)}
		isWhole = false
	}
	if isWhole && !c.hasAnswer {
		reasoning, calls := c.reasoning.finish(true)
		c.sendText(dialect.ReasoningDelta, reasoning)
		c.sendFound(calls, repair.CallInReasoning)
	}
	c.releaseReasoning()
	if !isWhole || !c.r.options.DropBlank {
		c.sendText(dialect.TextDelta, c.blank)
	}
	if stop.Reason == dialect.Finished && len(c.sent) > 0 {
		stop.Reason = dialect.CalledTools
	}
	if c.thinking.lifted {
		c.r.repairs.Add(repair.ThinkTags)
	}
}

const whiteSpace = " \t\r\n"

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }

func isBlank(text []byte) bool { return len(bytes.TrimLeft(text, whiteSpace)) == 0 }
