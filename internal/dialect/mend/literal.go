package mend

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"

	"launchpad/internal/dialect/span"
)

// gemmaQuote encloses Gemma's strings, which have no escapes.
const gemmaQuote = `<|"|>`

var constants = map[string]string{"True": "true", "False": "false", "None": "null", "true": "true", "false": "false", "null": "null"}

// literalAsJSON returns the JSON for a text that is one value in JSON or in Python.
func literalAsJSON(text []byte) ([]byte, bool) {
	text = bytes.Trim(text, whiteSpace)
	if span.Outline(text, 0).Set() {
		return text, true
	}
	c := cursor{text: text}
	value, ok := c.appendLiteral(nil, 0)
	return value, ok && len(c.rest()) == 0
}

// appendLiteral reads a value as Python or Gemma writes it, and appends it as JSON.
func (c *cursor) appendLiteral(dst []byte, depth int) ([]byte, bool) {
	c.skipSpace()
	switch {
	case depth >= span.MaxDepth:
		return dst, false
	case c.take("{"):
		return c.appendMembers(dst, ":", "}", depth+1)
	case c.take("["):
		return c.appendItems(dst, depth+1)
	case c.seesString():
		text, ok := c.quoted()
		return span.AppendText(dst, "", span.Escape(text)), ok
	}
	word := c.word()
	if constant, ok := constants[word]; ok {
		return append(dst, constant...), true
	}
	return append(dst, word...), span.Outline([]byte(word), 0).Kind() == span.Number
}

func (c *cursor) appendItems(dst []byte, depth int) (_ []byte, ok bool) {
	dst = append(dst, '[')
	for !c.takeNext("]") {
		dst, ok = c.appendLiteral(span.AppendComma(dst), depth)
		if !ok || !c.takeNext(",") && !c.sees("]") {
			return dst, false
		}
	}
	return append(dst, ']'), true
}

// appendMembers reads keys and values up to closer, and appends them as an object.
func (c *cursor) appendMembers(dst []byte, separator, closer string, depth int) ([]byte, bool) {
	dst = append(dst, '{')
	for !c.takeNext(closer) {
		key, ok := c.key()
		if !ok || !c.takeNext(separator) {
			return dst, false
		}
		dst, ok = c.appendLiteral(appendKey(dst, key), depth)
		if !ok || !c.takeNext(",") && !c.sees(closer) {
			return dst, false
		}
	}
	return append(dst, '}'), true
}

func (c *cursor) key() (string, bool) {
	if c.seesString() {
		return c.quoted()
	}
	start := c.at
	for c.peek() != ':' && isWordByte(c.peek()) {
		c.at++
	}
	return string(c.text[start:c.at]), c.at > start
}

func (c *cursor) seesString() bool { return c.sees(`"`) || c.sees("'") || c.sees(gemmaQuote) }

// quoted reads the string that comes next.
func (c *cursor) quoted() (string, bool) {
	if c.take(gemmaQuote) {
		text, ok := c.until(gemmaQuote)
		return string(text), ok
	}
	quote := c.text[c.at]
	var text strings.Builder
	for c.at++; c.at < len(c.text); {
		switch b := c.text[c.at]; b {
		case quote:
			c.at++
			return text.String(), true
		case '\\':
			text.WriteRune(c.escaped())
		default:
			text.WriteByte(b)
			c.at++
		}
	}
	c.ranOut = true
	return "", false
}

// escaped reads an escape. As in Python, a backslash that starts none stands for itself.
func (c *cursor) escaped() rune {
	const longest = len(`\U00000000`)
	escape := string(c.text[c.at:min(c.at+longest, len(c.text))])
	if strings.HasPrefix(escape, `\'`) {
		c.at += 2
		return '\''
	}
	r, _, tail, err := strconv.UnquoteChar(escape, '"')
	if err != nil || !utf8.ValidRune(r) {
		c.at++
		return '\\'
	}
	c.at += len(escape) - len(tail)
	return r
}
