// Package optimize makes prompts shorter: by structural rules, which need no
// model, and by a model's rewrite, which is checked. It keeps no text.
package optimize

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// The characters that stand for protected text. Those that a text already has are protected themselves.
const (
	inlineMark = "\x00"
	blockMark  = "\x01" // for whole lines, less the last line break
	marks      = inlineMark + blockMark
)

// masked is a text whose protected spans are held aside, out of any rule's reach.
type masked struct {
	text string
	held []string // one for each mark, in order
	open bool     // the last span was never closed, and so runs to the end
}

// mask holds aside code, quoted text, tables, indented text and URLs.
func mask(text string) masked {
	lines, open := linesOf(text)
	m := maskLines(text, lines...)
	m.open = m.open || open
	return m
}

// maskLines holds aside the protected lines of s, and its inline spans, which may run over lines.
func maskLines(s string, lines ...line) (m masked) {
	var out []byte
	var start, end int // of the last span
	hold := func(from, to int, mark string) {
		if len(m.held) == 0 || from > end {
			out, m.held, start = append(append(out, s[end:from]...), mark...), append(m.held, ""), from
		} else if mark == blockMark {
			out[len(out)-1] = blockMark[0]
		}
		end = max(end, to)
		m.held[len(m.held)-1] = s[start:end]
	}
	at, i := 0, 0
	for n, l := range lines {
		next := at + len(l.text)
		if l.protected {
			if n > 0 && lines[n-1].protected {
				at-- // with the line break between them
			}
			hold(at, next-strings.Count(l.text, "\n"), blockMark)
		}
		for !l.fenced && i < next {
			if s[i] == ' ' || isAlphanumeric(s[i]) {
				i++
				continue
			}
			to := spanEnd(s, i)
			if to < 0 {
				to, m.open = len(s), true
			}
			if to > i {
				hold(i, to, inlineMark)
			}
			i = max(to, i+1)
		}
		at, i = next, max(i, next)
	}
	if m.text = s; len(m.held) > 0 {
		m.text = string(out) + s[end:]
	}
	return m
}

var quotePairs = [][2]string{{"“", "”"}, {"„", "“"}, {"«", "»"}, {"「", "」"}, {"『", "』"}}

// spanEnd returns the end of the inline span that starts at i: i if none does, and -1 if it is never closed.
func spanEnd(s string, i int) int {
	rest := s[i:]
	until := func(skip int, closer string) int {
		for at := skip; ; at++ {
			n := strings.Index(rest[at:], closer)
			if n < 0 {
				return -1
			}
			if at += n; closer != `"` || rest[at-1] != '\\' {
				return i + at + len(closer)
			}
		}
	}
	switch c := rest[0]; {
	case c <= blockMark[0]:
		return i + 1
	case c == '`':
		n := len(rest) - len(strings.TrimLeft(rest, "`"))
		return until(n, rest[:n])
	case c == '"' || c == '\'' || c == '$':
		if strings.HasPrefix(rest, `"""`) || strings.HasPrefix(rest, "'''") {
			return until(3, rest[:3])
		} else if strings.HasPrefix(rest, "$$") {
			return until(2, "$$")
		} else if c == '"' {
			if end := until(1, `"`); end > 0 && !afterWord(s, i) && (end == len(s) || !isAlphanumeric(s[end])) {
				return end
			}
			return -1 // nested quotes or inches: there is no telling what is inside
		} else if c == '\'' && !afterWord(s, i) {
			return singleQuoteEnd(s, i+1, "'")
		}
	case c == '<':
		// An element's content is quoted material.
		name := rest[1 : len(rest)-len(strings.TrimLeftFunc(rest[1:], isNameRune))]
		if name != "" && unicode.IsLetter(rune(name[0])) {
			return until(1, "</"+name+">")
		}
	case c == ':' && strings.HasPrefix(rest, "://"):
		if n := strings.IndexFunc(rest, unicode.IsSpace); n >= 0 {
			return i + n
		}
		return len(s)
	case c >= 0xc2:
		if strings.HasPrefix(rest, "‘") {
			return singleQuoteEnd(s, i+len("‘"), "’")
		}
		for _, pair := range quotePairs {
			if strings.HasPrefix(rest, pair[0]) {
				return until(len(pair[0]), pair[1])
			}
		}
	}
	return i
}

// singleQuoteEnd passes over apostrophes.
func singleQuoteEnd(s string, from int, closer string) int {
	for {
		n := strings.Index(s[from:], closer)
		if n < 0 {
			return -1
		}
		from += n + len(closer)
		if next, _ := utf8.DecodeRuneInString(s[from:]); !unicode.IsLetter(next) {
			return from
		}
	}
}

func afterWord(s string, i int) bool {
	before, _ := utf8.DecodeLastRuneInString(s[:i])
	return isNameRune(before) || before == '`' || before == ')'
}

func isNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-'
}

func isAlphanumeric(c byte) bool { return c|0x20-'a' < 26 || c-'0' < 10 }

func isWordByte(c byte) bool { return c >= utf8.RuneSelf || isAlphanumeric(c) || c == '_' }

// unmask puts the held spans back in place of text's marks, and returns those that are left over.
func unmask(text string, held []string) (string, []string) {
	var out strings.Builder
	for {
		i := strings.IndexAny(text, marks)
		if i < 0 {
			return out.String() + text, held
		}
		out.WriteString(text[:i])
		out.WriteString(held[0])
		text, held = text[i+1:], held[1:]
	}
}
