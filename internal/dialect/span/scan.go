package span

import (
	"bytes"
	"fmt"
	"iter"
	"unicode/utf8"
)

// failed is what a scanning method returns after it has set d.err. Otherwise
// it returns the offset that follows what it read.
const failed = -1

// scan checks the whole source, and indexes as much of it as d.nodes can hold.
func (d *Doc) scan() {
	d.count = 0
	end := d.value(skipSpace(d.src, 0), 0)
	if end == failed {
		return
	}
	end = skipSpace(d.src, end)
	if end < len(d.src) {
		d.unexpected(end)
	}
}

func (d *Doc) value(i, depth int) int {
	if i >= len(d.src) {
		return d.unexpected(i)
	}
	if d.count >= d.maxValues {
		d.err = fmt.Errorf("more than %d values, which is the limit for its size", d.maxValues)
		return failed
	}
	switch d.src[i] {
	case '"':
		return d.str(i)
	case '{':
		return d.container(i, depth, Object, '}')
	case '[':
		return d.container(i, depth, Array, ']')
	case 't':
		return d.literal(i, "true", Bool)
	case 'f':
		return d.literal(i, "false", Bool)
	case 'n':
		return d.literal(i, "null", Null)
	}
	return d.number(i)
}

func (d *Doc) container(start, depth int, kind Kind, closer byte) int {
	if depth >= MaxDepth {
		d.err = fmt.Errorf("nested more than %d deep", MaxDepth)
		return failed
	}
	s := d.src
	self := d.count
	d.count++
	indexed := depth < d.indexDepth && (kind == Object || d.bulkMembers == 0)
	i := skipSpace(s, start+1)
	for more := at(s, i) != closer; more; {
		if kind == Object {
			i = d.member(i, depth+1)
		} else {
			i = d.value(i, depth+1)
		}
		if i == failed {
			return failed
		}
		if !indexed {
			d.count = self + 1 // The child was only checked, so its nodes are given back.
		}
		i = skipSpace(s, i)
		switch at(s, i) {
		case ',':
			i = skipSpace(s, i+1)
		case closer:
			more = false
		default:
			return d.unexpected(i)
		}
	}
	if self < len(d.nodes) {
		d.nodes[self] = node{start: uint32(start), end: uint32(i + 1), next: uint32(d.count), kind: kind}
	}
	return i + 1
}

// member reads a name, a colon and a value.
func (d *Doc) member(start, depth int) int {
	s := d.src
	if at(s, start) != '"' {
		return d.unexpected(start)
	}
	nameEnd := d.str(start)
	if nameEnd == failed {
		return failed
	}
	colon := skipSpace(s, nameEnd)
	if at(s, colon) != ':' {
		return d.unexpected(colon)
	}
	valueStart := skipSpace(s, colon+1)
	if d.bulkName == "" || string(s[start+1:nameEnd-1]) != d.bulkName {
		return d.value(valueStart, depth)
	}
	d.bulkMembers++
	end := d.value(valueStart, depth)
	d.bulkMembers--
	return end
}

func (d *Doc) str(start int) int {
	s := d.src
	escaped := false
	for i := start + 1; i != failed; escaped = true {
		i = nextSpecial(s, i)
		switch {
		case at(s, i) == '"':
			return d.leaf(start, i+1, String, escaped)
		case at(s, i) != '\\':
			return d.unexpected(i)
		case unescaped[at(s, i+1)] != 0:
			i += 2
		default:
			i = d.codePoint(i)
		}
	}
	return failed
}

// codePoint reads a \u escape, or a pair of them, and repairs a lone surrogate.
func (d *Doc) codePoint(i int) int {
	r, length := decodeEscape(d.src[i:])
	if length == 0 {
		return d.unexpected(i + 1)
	}
	if !utf8.ValidRune(r) {
		if !d.ownsSource {
			d.src = bytes.Clone(d.src)
			d.ownsSource = true
		}
		copy(d.src[i:], `\ufffd`)
	}
	return i + length
}

func (d *Doc) number(start int) int {
	s := d.src
	i := start
	if s[i] == '-' {
		i++
	}
	if at(s, i) == '0' {
		i++
	} else {
		i = d.digits(i)
	}
	if at(s, i) == '.' {
		i = d.digits(i + 1)
	}
	if at(s, i) == 'e' || at(s, i) == 'E' {
		i++
		if at(s, i) == '+' || at(s, i) == '-' {
			i++
		}
		i = d.digits(i)
	}
	if i == failed {
		return failed
	}
	return d.leaf(start, i, Number, false)
}

func (d *Doc) digits(start int) int {
	s := d.src
	i := start
	for i < len(s) && isDigit(s[i]) {
		i++
	}
	if i == start {
		return d.unexpected(i)
	}
	return i
}

func (d *Doc) literal(start int, word string, kind Kind) int {
	end := start + len(word)
	if end > len(d.src) || string(d.src[start:end]) != word {
		return d.unexpected(start)
	}
	return d.leaf(start, end, kind, false)
}

func (d *Doc) leaf(start, end int, kind Kind, escaped bool) int {
	if d.count < len(d.nodes) {
		d.nodes[d.count] = node{start: uint32(start), end: uint32(end), next: uint32(d.count + 1), kind: kind, escaped: escaped}
	}
	d.count++
	return end
}

func (d *Doc) unexpected(i int) int {
	if i >= len(d.src) {
		d.err = fmt.Errorf("unexpected end after %d bytes", len(d.src))
	} else {
		d.err = fmt.Errorf("unexpected character at byte %d", i)
	}
	return failed
}

// SplitMembers yields the name and the whole text of each member in a list of
// the form `,"a":1,"b":2`, which must be valid. A member's text starts with its comma.
func SplitMembers(list []byte) iter.Seq2[Text, []byte] {
	return func(yield func(Text, []byte) bool) {
		d := Doc{src: list, maxValues: MaxValues}
		for start := 0; start < len(list); {
			d.count = 0
			end := d.member(start+1, 0)
			if end == failed {
				return
			}
			nameEnd := d.str(start + 1)
			if !yield(list[start+2:nameEnd-1], list[start:end]) {
				return
			}
			start = end
		}
	}
}

// at returns s[i], or 0 if there is no such byte.
func at(s []byte, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func skipSpace(s []byte, i int) int {
	for i < len(s) && s[i] <= ' ' && (s[i] == ' ' || s[i] == '\n' || s[i] == '\t' || s[i] == '\r') {
		i++
	}
	return i
}
