package optimize

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// brackets may nest.
var brackets = [][2]string{
	{"“", "”"}, {"„", "“"}, {"«", "»"}, {"‹", "›"}, {"「", "」"}, {"『", "』"}, {"《", "》"}, {"〈", "〉"},
	{"{", "}"}, {"/*", "*/"}, {"<!--", "-->"}, {`\begin{`, `\end{`}, {`\[`, `\]`}, {`\(`, `\)`},
}

// strayQuotes open a quotation in some languages, and close one in others.
const strayQuotes = "”»›‚＂〝"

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
		} else if c == '$' { // a formula, unless the next one starts a price
			if n := strings.IndexAny(rest[1:], "$\n") + 1; n > 0 && rest[n] == '$' && (n+1 == len(rest) || rest[n+1]-'0' > 9 && rest[n+1] != '$') {
				return i + n + 1
			}
		}
	case c == '<' && !strings.HasPrefix(rest, "<!--"):
		// An element's content is quoted material.
		name := rest[1 : len(rest)-len(strings.TrimLeftFunc(rest[1:], isNameRune))]
		if name != "" && unicode.IsLetter(rune(name[0])) {
			return bracketEnd(s, i, "<"+name, "</"+name+">")
		}
	case c == ':' && strings.HasPrefix(rest, "://"):
		if n := strings.IndexFunc(rest, unicode.IsSpace); n >= 0 {
			return i + n
		}
		return len(s)
	case c >= 0xc2 || strings.IndexByte(`{/<\`, c) >= 0:
		if strings.HasPrefix(rest, "‘") {
			return singleQuoteEnd(s, i+len("‘"), "’")
		} else if r, _ := utf8.DecodeRuneInString(rest); strings.ContainsRune(strayQuotes, r) {
			return -1
		}
		for _, pair := range brackets {
			if strings.HasPrefix(rest, pair[0]) {
				return bracketEnd(s, i, pair[0], pair[1])
			}
		}
	}
	return i
}

// bracketEnd returns the end of the closer that matches the opener at i, or -1.
func bracketEnd(s string, i int, opener, closer string) int {
	for depth := 0; ; {
		n := strings.Index(s[i:], closer)
		if n < 0 {
			return -1
		}
		depth += strings.Count(s[i:i+n], opener) - 1
		if i += n + len(closer); depth <= 0 {
			return i
		}
	}
}

// singleQuoteEnd is -1 too if the closer may be a plural's apostrophe, since another follows.
func singleQuoteEnd(s string, from int, closer string) int {
	end := nextSingleQuote(s, from, closer)
	if end > 0 && strings.HasSuffix(s[:end], "s"+closer) && nextSingleQuote(s, end, closer) > 0 {
		return -1
	}
	return end
}

// nextSingleQuote passes over the apostrophes inside words.
func nextSingleQuote(s string, from int, closer string) int {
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

func isLetter(c byte) bool { return c|0x20-'a' < 26 }

func isAlphanumeric(c byte) bool { return isLetter(c) || c-'0' < 10 }

func isWordByte(c byte) bool { return c >= utf8.RuneSelf || isAlphanumeric(c) || c == '_' }
