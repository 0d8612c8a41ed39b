package optimize

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// unclosed is the end of a span that is never closed, or whose end cannot be told.
const unclosed = -1

// brackets are the pairs that may nest.
var brackets = []struct{ opener, closer string }{
	{"“", "”"}, {"„", "“"}, {"«", "»"}, {"‹", "›"}, {"「", "」"}, {"『", "』"}, {"《", "》"}, {"〈", "〉"},
	{"{", "}"}, {"/*", "*/"}, {"<!--", "-->"}, {`\begin{`, `\end{`}, {`\[`, `\]`}, {`\(`, `\)`},
}

// strayQuotes open a quotation in some languages, and close one in others.
const strayQuotes = "”»›‚＂〝"

// spanEnd returns the end of the inline span that starts at i. It returns i if no span starts there.
func spanEnd(s string, i int) int {
	rest := s[i:]
	switch c := rest[0]; {
	case isMark(c):
		return i + 1
	case c == '`':
		ticks := len(rest) - len(strings.TrimLeft(rest, "`"))
		return closerEnd(s, i+ticks, rest[:ticks])
	case strings.HasPrefix(rest, `"""`), strings.HasPrefix(rest, "'''"):
		return closerEnd(s, i+3, rest[:3])
	case strings.HasPrefix(rest, "$$"):
		return closerEnd(s, i+2, "$$")
	case c == '"':
		return doubleQuoteEnd(s, i)
	case c == '\'' && !isAfterWord(s, i):
		return singleQuoteEnd(s, i+1, "'")
	case c == '$':
		return formulaEnd(s, i)
	case c == '<' && !strings.HasPrefix(rest, "<!--"):
		return elementEnd(s, i)
	case strings.HasPrefix(rest, "://"):
		return urlEnd(s, i)
	case c >= utf8.RuneSelf && utf8.RuneStart(c), strings.IndexByte(`{/<\`, c) >= 0:
		return pairEnd(s, i)
	}
	return i
}

// closerEnd returns the end of the first closer from an offset on.
func closerEnd(s string, from int, closer string) int {
	n := strings.Index(s[from:], closer)
	if n < 0 {
		return unclosed
	}
	return from + n + len(closer)
}

// doubleQuoteEnd gives up on nested quotes and on inches, where there is no telling what is inside.
func doubleQuoteEnd(s string, i int) int {
	end := closerEnd(s, i+1, `"`)
	for end != unclosed && s[end-2] == '\\' {
		end = closerEnd(s, end, `"`)
	}
	if end == unclosed || isAfterWord(s, i) || end < len(s) && isAlphanumeric(s[end]) {
		return unclosed
	}
	return end
}

// formulaEnd finds the next dollar sign in the line, unless that starts a price or another formula.
func formulaEnd(s string, i int) int {
	n := strings.IndexAny(s[i+1:], "$\n")
	if n < 0 || s[i+1+n] != '$' {
		return i
	}
	end := i + 1 + n + 1
	if end < len(s) && (isDigit(s[end]) || s[end] == '$') {
		return i
	}
	return end
}

// elementEnd takes the content of an XML element for quoted material.
func elementEnd(s string, i int) int {
	afterName := strings.TrimLeftFunc(s[i+1:], isNameRune)
	nameEnd := len(s) - len(afterName)
	name := s[i+1 : nameEnd]
	if name == "" || !unicode.IsLetter(rune(name[0])) {
		return i
	}
	return bracketEnd(s, i, s[i:nameEnd], "</"+name+">")
}

func urlEnd(s string, i int) int {
	if n := strings.IndexFunc(s[i:], unicode.IsSpace); n >= 0 {
		return i + n
	}
	return len(s)
}

// pairEnd is spanEnd for brackets and typographic quotes.
func pairEnd(s string, i int) int {
	rest := s[i:]
	if strings.HasPrefix(rest, "‘") {
		return singleQuoteEnd(s, i+len("‘"), "’")
	}
	if r, _ := utf8.DecodeRuneInString(rest); strings.ContainsRune(strayQuotes, r) {
		return unclosed
	}
	for _, pair := range brackets {
		if strings.HasPrefix(rest, pair.opener) {
			return bracketEnd(s, i, pair.opener, pair.closer)
		}
	}
	return i
}

// bracketEnd returns the end of the closer that matches the opener at i.
func bracketEnd(s string, i int, opener, closer string) int {
	depth := 0
	for {
		end := closerEnd(s, i, closer)
		if end == unclosed {
			return unclosed
		}
		depth += strings.Count(s[i:end-len(closer)], opener) - 1
		if depth <= 0 {
			return end
		}
		i = end
	}
}

// singleQuoteEnd gives up if the closer may be a plural's apostrophe, since another follows.
func singleQuoteEnd(s string, from int, closer string) int {
	end := nextSingleQuote(s, from, closer)
	if end == unclosed {
		return unclosed
	}
	if strings.HasSuffix(s[:end-len(closer)], "s") && nextSingleQuote(s, end, closer) != unclosed {
		return unclosed
	}
	return end
}

// nextSingleQuote is closerEnd, but passes over the apostrophes inside words.
func nextSingleQuote(s string, from int, closer string) int {
	for {
		from = closerEnd(s, from, closer)
		if from == unclosed {
			return unclosed
		}
		if next, _ := utf8.DecodeRuneInString(s[from:]); !unicode.IsLetter(next) {
			return from
		}
	}
}

// isAfterWord reports whether a word, inline code or a parenthesis ends at i.
func isAfterWord(s string, i int) bool {
	before, _ := utf8.DecodeLastRuneInString(s[:i])
	return isNameRune(before) || before == '`' || before == ')'
}
