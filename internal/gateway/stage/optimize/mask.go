package optimize

import "strings"

// The characters that stand for protected text. Those that a text already has are protected themselves.
const (
	inlineMark = "\x00"
	// blockMark stands for whole lines, less the last line break.
	blockMark = "\x01"
	marks     = inlineMark + blockMark
)

// maxHeld is the most spans that are held apart. The last of them runs to the text's end.
const maxHeld = 16 << 10

// masked is a text whose protected spans are held aside, out of any rule's reach.
type masked struct {
	text string
	// held has one span for each mark, in order.
	held []string
	// open is true if the last span was never closed, and so runs to the end.
	open bool
}

// mask holds aside code, quoted text, tables, indented text and URLs.
func mask(text string) masked {
	lines, fenceOpen := linesOf(text)
	m := maskLines(text, lines...)
	m.open = m.open || fenceOpen
	return m
}

// maskLines holds aside the protected lines of a text, and its inline spans, which may run over lines.
func maskLines(text string, lines ...line) masked {
	m := masker{source: text}
	lineStart := 0
	for n, l := range lines {
		lineEnd := lineStart + len(l.text)
		if l.protected {
			from := lineStart
			if n > 0 && lines[n-1].protected {
				from-- // The line break between them is protected too.
			}
			m.hold(from, lineEnd-strings.Count(l.text, "\n"), blockMark)
		}
		if !l.fenced {
			m.holdInlineSpans(lineEnd)
		}
		m.scanned = max(m.scanned, lineEnd)
		lineStart = lineEnd
	}
	return m.result()
}

// A masker builds a masked text from left to right.
type masker struct {
	source string
	// scanned is the offset up to which inline spans have been looked for.
	scanned int

	// out is the masked text, up to the mark of the last span.
	out  []byte
	held []string
	// lastStart and lastEnd are the offsets of the last span.
	lastStart, lastEnd int
	open               bool
}

// holdInlineSpans holds the spans that start before limit.
func (m *masker) holdInlineSpans(limit int) {
	for m.scanned < limit {
		start := m.scanned
		m.scanned++
		if c := m.source[start]; c == ' ' || isAlphanumeric(c) {
			continue
		}
		end := spanEnd(m.source, start)
		if end == unclosed || end > start && len(m.held) >= maxHeld {
			end = len(m.source)
			m.open = true
		}
		if end > start {
			m.hold(start, end, inlineMark)
			m.scanned = end
		}
	}
}

// hold protects source[start:end]. If that touches the last span, the two become one.
func (m *masker) hold(start, end int, mark string) {
	if m.out == nil {
		m.out = make([]byte, 0, len(m.source))
	}
	if len(m.held) == 0 || start > m.lastEnd {
		m.out = append(m.out, m.source[m.lastEnd:start]...)
		m.out = append(m.out, mark...)
		m.held = append(m.held, "")
		m.lastStart = start
	} else if mark == blockMark {
		m.out[len(m.out)-1] = blockMark[0]
	}
	m.lastEnd = max(m.lastEnd, end)
	m.held[len(m.held)-1] = m.source[m.lastStart:m.lastEnd]
}

func (m *masker) result() masked {
	if len(m.held) == 0 {
		return masked{text: m.source}
	}
	return masked{text: string(m.out) + m.source[m.lastEnd:], held: m.held, open: m.open}
}

// unmask puts the held spans back in place of text's marks, and returns those that are left over.
func unmask(text string, held []string) (unmasked string, rest []string) {
	out := splicer{text: text}
	for i := range len(text) {
		if isMark(text[i]) {
			out.replace(i, i+1, held[0])
			held = held[1:]
		}
	}
	return out.result(), held
}

func isMark(c byte) bool { return c == inlineMark[0] || c == blockMark[0] }
