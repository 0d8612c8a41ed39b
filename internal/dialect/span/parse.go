// Package span validates JSON in one pass and hands out its values as spans of
// the input, so that they can be copied without being decoded.
package span

import (
	"bytes"
	"fmt"
	"math"
	"sync"
	"unicode/utf8"

	fastutf8 "github.com/segmentio/asm/utf8"
)

// Limits on one document.
const (
	MaxDepth  = 200
	MaxValues = 2 << 20 // names count as values
)

// node is one value or member name. A container's children follow it.
type node struct {
	start, end uint32 // in Doc.src
	next       uint32 // the first node that is not inside this one
	kind       Kind
	escaped    bool
}

// Doc is an index of one JSON text. It can be reused, which ends the life of
// its Values but not of the spans taken from them.
type Doc struct {
	src    []byte
	nodes  []node
	copied bool // src is ours to repair
	err    error
}

// Parse indexes src, which it never changes. It skips a byte order mark, and
// reads invalid UTF-8 and lone surrogates as U+FFFD.
func (d *Doc) Parse(src []byte) (Value, error) {
	*d = Doc{src: bytes.TrimPrefix(src, []byte("\ufeff")), nodes: d.nodes[:0]}
	if !fastutf8.Valid(d.src) {
		d.src, d.copied = bytes.ToValidUTF8(d.src, []byte("\ufffd")), true
	}
	if len(d.src) > math.MaxInt32 {
		return Value{}, fmt.Errorf("more than %d bytes", math.MaxInt32)
	}
	if i := d.value(skipSpace(d.src, 0), 0); i >= 0 {
		if i = skipSpace(d.src, i); i < len(d.src) {
			d.unexpected(i)
		}
	}
	if d.err != nil {
		return Value{}, d.err
	}
	return Value{d, 0}, nil
}

var docs = sync.Pool{New: func() any { return new(Doc) }}

// Borrow returns a Doc whose memory is likely to be in the processor's cache.
func Borrow() *Doc { return docs.Get().(*Doc) }

// Return gives a borrowed Doc back, which ends the life of its Values.
func (d *Doc) Return() {
	d.src = nil
	docs.Put(d)
}

// The scanning methods return the offset after what they read, or -1 with d.err set.

func (d *Doc) value(i, depth int) int {
	if i >= len(d.src) {
		return d.unexpected(i)
	}
	if len(d.nodes) >= MaxValues {
		d.err = fmt.Errorf("more than %d values", MaxValues)
		return -1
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

func (d *Doc) container(i, depth int, kind Kind, closer byte) int {
	if depth >= MaxDepth {
		d.err = fmt.Errorf("nested more than %d deep", MaxDepth)
		return -1
	}
	s, self := d.src, len(d.nodes)
	d.nodes = append(d.nodes, node{start: uint32(i), kind: kind})
	i = skipSpace(s, i+1)
	for more := at(s, i) != closer; more; {
		if kind == Object {
			if at(s, i) != '"' {
				return d.unexpected(i)
			}
			if i = d.str(i); i < 0 {
				return -1
			}
			if i = skipSpace(s, i); at(s, i) != ':' {
				return d.unexpected(i)
			}
			i = skipSpace(s, i+1)
		}
		if i = d.value(i, depth+1); i < 0 {
			return -1
		}
		switch i = skipSpace(s, i); at(s, i) {
		case ',':
			i = skipSpace(s, i+1)
		case closer:
			more = false
		default:
			return d.unexpected(i)
		}
	}
	d.nodes[self].end, d.nodes[self].next = uint32(i+1), uint32(len(d.nodes))
	return i + 1
}

func (d *Doc) str(start int) int {
	s, escaped := d.src, false
	for i := start + 1; ; {
		switch i = nextSpecial(s, i); {
		case at(s, i) == '"':
			return d.leaf(start, i+1, String, escaped)
		case at(s, i) != '\\':
			return d.unexpected(i)
		case unescaped[at(s, i+1)] != 0:
			i += 2
		default:
			if i = d.codePoint(i); i < 0 {
				return -1
			}
		}
		escaped = true
	}
}

// codePoint reads a \u escape, or a pair of them.
func (d *Doc) codePoint(i int) int {
	r, n := decodeEscape(d.src[i:])
	if n == 0 {
		return d.unexpected(i + 1)
	}
	if !utf8.ValidRune(r) {
		if !d.copied {
			d.src, d.copied = bytes.Clone(d.src), true
		}
		copy(d.src[i:], `\ufffd`)
	}
	return i + n
}

func (d *Doc) number(start int) int {
	s, i := d.src, start
	if s[i] == '-' {
		i++
	}
	if at(s, i) == '0' {
		i++
	} else if i = d.digits(i); i < 0 {
		return -1
	}
	if at(s, i) == '.' {
		if i = d.digits(i + 1); i < 0 {
			return -1
		}
	}
	if at(s, i)|0x20 == 'e' {
		if i++; at(s, i) == '+' || at(s, i) == '-' {
			i++
		}
		if i = d.digits(i); i < 0 {
			return -1
		}
	}
	return d.leaf(start, i, Number, false)
}

func (d *Doc) digits(start int) int {
	s, i := d.src, start
	for i < len(s) && s[i]-'0' < 10 {
		i++
	}
	if i == start {
		return d.unexpected(i)
	}
	return i
}

func (d *Doc) literal(i int, word string, kind Kind) int {
	if end := i + len(word); end <= len(d.src) && string(d.src[i:end]) == word {
		return d.leaf(i, end, kind, false)
	}
	return d.unexpected(i)
}

func (d *Doc) leaf(start, end int, kind Kind, escaped bool) int {
	d.nodes = append(d.nodes, node{uint32(start), uint32(end), uint32(len(d.nodes) + 1), kind, escaped})
	return end
}

func (d *Doc) unexpected(i int) int {
	if i >= len(d.src) {
		d.err = fmt.Errorf("unexpected end after %d bytes", len(d.src))
	} else {
		d.err = fmt.Errorf("unexpected character at byte %d", i)
	}
	return -1
}

// at is s[i], or 0 past the end.
func at(s []byte, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

func skipSpace(s []byte, i int) int {
	for i < len(s) && s[i] <= ' ' && (s[i] == ' ' || s[i] == '\n' || s[i] == '\t' || s[i] == '\r') {
		i++
	}
	return i
}
