// Package optimize makes prompts shorter: by structural rules, which need no
// model, and by a model's rewrite, which is checked. It keeps no text.
package optimize

import "strings"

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
