package optimize

import (
	"slices"
	"strings"
)

// rules run in this order on masked text. Each only ever shortens it, and keeps every mark.
var rules = [...]struct {
	name    string
	apply   func(string) string
	changes layer
}{
	{"spaces", collapseSpaces, spacing},
	{"blank lines", collapseBlankLines, spacing},
	{"filler", dropFillers, wording},
	{"wordy phrases", shortenPhrases, wording},
	{"repeats", dropRepeats, wording},
}

// Rules is a set of the structural rules.
type Rules uint

// Names lists the rules in the set.
func (set Rules) Names() (names []string) {
	for i, rule := range rules {
		if set>>i&1 == 1 {
			names = append(names, rule.name)
		}
	}
	return names
}

// maxPasses bounds the work on a text in which each change uncovers another.
const maxPasses = 6

// Tidy applies the structural rules to a text's prose, and says which of them
// changed it. Protected text stays byte for byte, and Tidy of its result changes nothing.
func Tidy(text string) (string, Rules) { return new(tidier).tidy(text) }

// maxText is the longest text that the rules read, in bytes. Reading one can take many times its size in memory.
const maxText = 1 << 20

// A tidier takes a conversation's texts in order.
type tidier struct {
	kept layer // by any text so far, since a later one may be its material
	open bool  // the last text may have left a quote or fence open
}

func (t *tidier) tidy(text string) (string, Rules) {
	if len(text) > maxText {
		t.open = true
		return text, 0
	}
	m := mask(text)
	t.open, t.kept = m.open, max(t.kept, keptLayer(m.text))
	var applied Rules
	prose := m.text
	for range maxPasses {
		before := len(prose)
		for i, rule := range rules {
			if rule.changes <= t.kept {
				continue
			}
			if shorter := rule.apply(prose); len(shorter) < len(prose) {
				prose, applied = shorter, applied|1<<i
			}
		}
		if applied == 0 {
			break
		} else if len(prose) < before {
			continue
		}
		// A result that would be read differently the next time is not worth having.
		tidied, _ := unmask(prose, m.held)
		if again := mask(tidied); again.text == prose && slices.Equal(again.held, m.held) {
			return tidied, applied
		}
		break
	}
	return text, 0
}

// collapseSpaces leaves one space between words, and none before a line break.
func collapseSpaces(s string) string {
	if !strings.Contains(s, "  ") && !strings.Contains(s, " \n") && !strings.Contains(s, " \r") {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := range len(s) {
		if s[i] != ' ' || i+1 == len(s) || s[i+1] != ' ' && s[i+1] != '\n' && s[i+1] != '\r' {
			out = append(out, s[i])
		}
	}
	return string(out)
}

func collapseBlankLines(s string) string {
	var out strings.Builder
	wasBlank := false
	for text := range strings.Lines(s) {
		blank := line{text: text}.blank()
		if !blank || !wasBlank {
			out.WriteString(text)
		}
		wasBlank = blank
	}
	return out.String()
}

// dropRepeats drops a sentence that directly follows itself, in its line or as
// the next paragraph. Repeated lines stay: they may be data or verse.
func dropRepeats(s string) string {
	const leastWords = 5
	var out strings.Builder
	var previous, gap string
	for s != "" {
		sentence, space, rest := cutSentence(s)
		repeat := sentence == previous && strings.Count(gap, "\n") != 1 && strings.Count(sentence, " ") >= leastWords-1 &&
			endsSentence(sentence[len(sentence)-1]) && !strings.ContainsAny(sentence, marks) && (gap == " " || space != " ") && !accumulates(sentence)
		if !repeat {
			out.WriteString(gap)
			out.WriteString(sentence)
		}
		previous, gap, s = sentence, space, rest
	}
	return out.String() + gap
}

func endsSentence(c byte) bool { return c == '.' || c == '?' || c == '!' }

// cutSentence splits s after its first sentence or line, and again after the white space that follows.
func cutSentence(s string) (sentence, space, rest string) {
	end := 0
	for end < len(s) && s[end] != '\n' && s[end] != '\r' && (s[end] != ' ' || end == 0 || !endsSentence(s[end-1])) {
		end++
	}
	rest = strings.TrimLeft(s[end:], " \r\n")
	return s[:end], s[end : len(s)-len(rest)], rest
}
