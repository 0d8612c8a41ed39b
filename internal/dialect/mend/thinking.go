package mend

import "bytes"

const thinkEnd = "</think>"

// thinkTags enclose the reasoning of the common model families. A pair with no
// end is a marker that is left over from reasoning, and is only removed.
var thinkTags = []struct{ start, end string }{
	{"<think>", thinkEnd},
	{"<seed:think>", "</seed:think>"},
	{"[THINK]", "[/THINK]"},
	{"◁think▷", "◁/think▷"},
	{"<|channel>thought", "<channel|>"},
	{"<|channel|>analysis<|message|>", "<|end|>"},
	{start: thinkEnd},
	{start: "<|start|>assistant<|channel|>final<|message|>"},
	{start: "<|channel|>final<|message|>"},
}

type thinkState uint8

const (
	atStart     thinkState = iota // Only white space or reasoning has come.
	inThinking                    // A tag is open.
	mayBeInside                   // The chat template may have opened a tag.
	plainText
)

// thinkLifter takes the reasoning out of a text that opens with it. Tags later in the text are left alone.
type thinkLifter struct {
	// await is Options.AwaitThinkEnd.
	await bool
	state thinkState
	held  []byte
	// end is the tag that closes the open one.
	end []byte
	// trimming is true until something other than white space has followed a tag.
	trimming bool
	// searched is how much of held has no unopened </think>, and code is the state at that point.
	searched int
	code     codeTracker
	// matched is how much of thinkEnd the plain text ends in.
	matched int

	lifted, sawUnopened bool
}

// write passes text on to c as reasoning or as text.
func (t *thinkLifter) write(text []byte, c *choice) {
	if t.state == plainText {
		t.watchForEnd(text)
		c.say(text)
		return
	}
	t.held = append(t.held, text...)
	for t.advance(c) {
	}
}

// advance passes on what it can of the held text, and reports whether the state has changed.
func (t *thinkLifter) advance(c *choice) bool {
	if t.trimming {
		t.held = bytes.TrimLeft(t.held, whiteSpace)
		t.trimming = len(t.held) == 0
	}
	switch t.state {
	case atStart:
		return t.readStart()
	case inThinking:
		return t.readThinking(c)
	case mayBeInside:
		return t.readUnopened(c)
	default:
		return false
	}
}

func (t *thinkLifter) readStart() bool {
	const longestBlank = 1 << 10
	start := cursor{text: t.held}
	start.skipSpace()
	for _, tag := range thinkTags {
		if !start.take(tag.start) {
			continue
		}
		t.lifted = true
		t.dropTag(start.at)
		if tag.end != "" {
			t.state = inThinking
			t.end = []byte(tag.end)
		}
		return true
	}
	if start.ranOut && start.at < longestBlank {
		return false
	}
	t.state = mayBeInside
	if t.lifted {
		t.await = false
	}
	return true
}

// dropTag drops the held text up to the end of a tag, and the white space after it.
func (t *thinkLifter) dropTag(end int) {
	t.held = t.held[end:]
	t.trimming = true
	t.state = atStart
}

func (t *thinkLifter) readThinking(c *choice) bool {
	if i := bytes.Index(t.held, t.end); i >= 0 {
		c.reason(t.held[:i])
		t.dropTag(i + len(t.end))
		return true
	}
	sure := len(t.held) - overlap(t.held, t.end)
	c.reason(t.held[:sure])
	t.held = append(t.held[:0], t.held[sure:]...)
	return false
}

func (t *thinkLifter) readUnopened(c *choice) bool {
	for ; !t.lifted && t.searched+len(thinkEnd) <= len(t.held); t.searched++ {
		rest := t.held[t.searched:]
		if bytes.HasPrefix(rest, []byte("<think>")) {
			t.await = false // The text speaks of the tags.
			break
		}
		if t.isUnopenedEnd(rest) {
			c.reason(t.held[:t.searched])
			t.lifted = true
			t.sawUnopened = true
			t.dropTag(t.searched + len(thinkEnd))
			return true
		}
		t.code.step(rest[0])
	}
	if !t.await {
		t.watchForEnd(t.held)
		t.flush(c)
	}
	return false
}

// isUnopenedEnd reports whether rest opens with a </think> that the text is not quoting.
func (t *thinkLifter) isUnopenedEnd(rest []byte) bool {
	if !bytes.HasPrefix(rest, []byte(thinkEnd)) || t.code.inExample() {
		return false
	}
	return t.searched > 0 && bytes.IndexByte([]byte(` "'(`), t.held[t.searched-1]) < 0
}

// watchForEnd notes a </think> that comes too late to take the text before it back.
func (t *thinkLifter) watchForEnd(text []byte) {
	for _, b := range text {
		if b != thinkEnd[t.matched] {
			t.matched = 0
			continue
		}
		t.matched++
		if t.matched == len(thinkEnd) {
			t.sawUnopened = true
			t.matched = 0
		}
	}
}

// flush passes on what is held, and takes all later text as plain.
func (t *thinkLifter) flush(c *choice) {
	if t.state == inThinking {
		c.reason(t.held)
	} else {
		c.say(t.held)
	}
	t.held = nil
	t.state = plainText
}

// overlap is the length of the longest end of text with which marker starts.
func overlap(text, marker []byte) int {
	for length := min(len(text), len(marker)); length > 0; length-- {
		end := text[len(text)-length:]
		if end[0] == marker[0] && bytes.HasPrefix(marker, end) {
			return length
		}
	}
	return 0
}
