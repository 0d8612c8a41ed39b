package mend

import "bytes"

// cursor reads a text of which more may be on its way.
type cursor struct {
	text []byte
	at   int
	// ranOut is true if something was not found that more text could still bring.
	ranOut bool
}

func (c *cursor) rest() []byte { return c.text[c.at:] }

// peek returns the next byte, or 0 at the end.
func (c *cursor) peek() byte {
	if c.at == len(c.text) {
		c.ranOut = true
		return 0
	}
	return c.text[c.at]
}

func (c *cursor) skipSpace() {
	for c.at < len(c.text) && isSpace(c.text[c.at]) {
		c.at++
	}
}

// sees reports whether marker comes next.
func (c *cursor) sees(marker string) bool {
	rest := c.rest()
	if len(rest) >= len(marker) {
		return string(rest[:len(marker)]) == marker
	}
	c.ranOut = c.ranOut || string(rest) == marker[:len(rest)]
	return false
}

// take moves past marker if that comes next.
func (c *cursor) take(marker string) bool {
	if !c.sees(marker) {
		return false
	}
	c.at += len(marker)
	return true
}

// takeNext is take for a marker that may follow white space.
func (c *cursor) takeNext(marker string) bool {
	c.skipSpace()
	return c.take(marker)
}

// until returns the text before the next marker, and moves past that.
func (c *cursor) until(marker string) ([]byte, bool) {
	before, _, found := bytes.Cut(c.rest(), []byte(marker))
	if !found {
		c.ranOut = true
		return nil, false
	}
	c.at += len(before) + len(marker)
	return before, true
}

// word reads the name of a tool or of an argument, which may be empty.
func (c *cursor) word() string {
	const longest = 300
	c.skipSpace()
	start := c.at
	for c.at-start < longest && isWordByte(c.peek()) {
		c.at++
	}
	return string(c.text[start:c.at])
}

func isWordByte(b byte) bool {
	return b > ' ' && bytes.IndexByte([]byte(`<>[]{}()"'=,`+"`"), b) < 0
}

// container returns the JSON object or array that comes next. It checks only that the brackets close.
func (c *cursor) container() ([]byte, bool) {
	c.skipSpace()
	if first := c.peek(); first != '{' && first != '[' {
		return nil, false
	}
	start := c.at
	depth := 0
	inString := false
	for i := start; i < len(c.text); i++ {
		switch b := c.text[i]; {
		case inString && b == '\\':
			i++
		case b == '"':
			inString = !inString
		case inString:
		case b == '{' || b == '[':
			depth++
		case b == '}' || b == ']':
			depth--
		}
		if depth == 0 {
			c.at = i + 1
			return c.text[start:c.at], true
		}
	}
	c.ranOut = true
	return nil, false
}
