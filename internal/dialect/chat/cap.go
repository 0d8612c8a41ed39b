package chat

import (
	"strings"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// usualToken is the usual size of a token, in bytes.
const usualToken = 4

// countChunk counts a chunk with size bytes of content. An engine's holds at least one
// token. Some providers send pieces smaller than a token, so theirs count by the usual token's size.
func (c *choice) countChunk(size int64) {
	c.uncountedBytes += size
	if c.uncountedBytes >= usualToken || size > 0 && c.r.server.API == Engine {
		c.uncountedBytes = 0
		c.countToken()
	}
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

// cutWhole cuts the text of an answer that came in one piece and ran past its cap, and reports whether it did.
// It keeps the share of the text that the cap is of the output. A count that the text's length does not bear out is ignored.
func (c *choice) cutWhole(message span.Value, content span.Text) bool {
	limit, output := c.r.maxTokens, c.r.wholeOutput
	name, reasoning := reasoningOf(message)
	size := int64(len(reasoning) + len(content))
	// A provider's count can include reasoning that it does not show.
	if c.r.server.API != Engine || limit == 0 || output <= limit || output > size {
		return false
	}
	kept := int(size * limit / output)
	c.text(dialect.ReasoningDelta, name, firstBytes(reasoning, kept))
	c.text(dialect.TextDelta, nil, firstBytes(content, kept-len(reasoning)))
	c.stop.Reason = dialect.HitCap
	return true
}

// firstBytes returns at most n bytes from the start of a text, and splits no character.
func firstBytes(text span.Text, n int) span.Text {
	decoded := text.Decoded()
	start := decoded[:max(0, min(n, len(decoded)))]
	return span.Escape(strings.ToValidUTF8(string(start), ""))
}
