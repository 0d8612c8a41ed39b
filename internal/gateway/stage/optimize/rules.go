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
		if set&(1<<i) != 0 {
			names = append(names, rule.name)
		}
	}
	return names
}

// Limits on one text. The rules leave a larger one as it is, since reading it takes several times its size in memory.
const (
	maxText  = 1 << 20
	maxLines = 32 << 10
	// maxPasses bounds the work on a text in which each change uncovers another.
	maxPasses = 6
)

// Tidy applies the structural rules to a text's prose, and says which of them
// changed it. Protected text stays byte for byte, and Tidy of its result changes nothing.
func Tidy(text string) (string, Rules) { return new(tidier).tidy(text) }

// A tidier takes a conversation's texts in order.
type tidier struct {
	// kept is the last layer that any text so far must keep. Later texts keep it too, since they may be its material.
	kept layer
	// open is true if the last text may have left a quote or a fence open.
	open bool
}

func (t *tidier) tidy(text string) (string, Rules) {
	if len(text) > maxText || strings.Count(text, "\n") > maxLines {
		t.open = true
		return text, 0
	}
	m := mask(text)
	t.open = m.open
	t.kept = max(t.kept, keptLayer(m.text))
	prose, applied := t.applyRules(m.text)
	if applied == 0 {
		return text, 0
	}
	tidied, _ := unmask(prose, m.held)
	// A result that would be read differently the next time is not worth having.
	if again := mask(tidied); again.text != prose || !slices.Equal(again.held, m.held) {
		return text, 0
	}
	return tidied, applied
}

// applyRules runs the rules until they change nothing. If that takes too many passes, it reports that none applied.
func (t *tidier) applyRules(prose string) (string, Rules) {
	var applied Rules
	for range maxPasses {
		before := len(prose)
		for i, rule := range rules {
			if rule.changes <= t.kept {
				continue
			}
			if shorter := rule.apply(prose); len(shorter) < len(prose) {
				prose = shorter
				applied |= 1 << i
			}
		}
		if len(prose) == before {
			return prose, applied
		}
	}
	return "", 0
}

// collapseSpaces leaves one space between words, and none before a line break.
func collapseSpaces(s string) string {
	if !strings.Contains(s, "  ") && !strings.Contains(s, " \n") && !strings.Contains(s, " \r") {
		return s
	}
	out := splicer{text: s}
	for i := range len(s) - 1 {
		if next := s[i+1]; s[i] == ' ' && (next == ' ' || next == '\n' || next == '\r') {
			out.replace(i, i+1, "")
		}
	}
	return out.result()
}

// collapseBlankLines leaves the first of several blank lines.
func collapseBlankLines(s string) string {
	out := splicer{text: s}
	offset := 0
	afterBlank := false
	for text := range strings.Lines(s) {
		blank := isBlank(text)
		if blank && afterBlank {
			out.replace(offset, offset+len(text), "")
		}
		afterBlank = blank
		offset += len(text)
	}
	return out.result()
}

// dropRepeats drops a sentence that directly follows itself, in its line or as
// the next paragraph. Repeated lines stay: they may be data or verse.
func dropRepeats(s string) string {
	out := splicer{text: s}
	var previous, gapBefore string
	for start := 0; start < len(s); {
		sentence, gapAfter := cutSentence(s[start:])
		end := start + len(sentence)
		onNextLine := strings.Count(gapBefore, "\n") == 1
		// Dropping the opening of a paragraph would join its rest to the paragraph before.
		opensParagraph := gapBefore != " " && gapAfter == " "
		if sentence == previous && !onNextLine && !opensParagraph && isRedundantIfRepeated(sentence) {
			out.replace(start-len(gapBefore), end, "")
		}
		previous = sentence
		gapBefore = gapAfter
		start = end + len(gapAfter)
	}
	return out.result()
}

// isRedundantIfRepeated is true of a whole sentence of plain prose that means no more when it is said twice.
func isRedundantIfRepeated(sentence string) bool {
	const leastWords = 5
	words := strings.Count(sentence, " ") + 1
	return words >= leastWords && endsSentence(sentence[len(sentence)-1]) && !strings.ContainsAny(sentence, marks) && !accumulates(sentence)
}

func endsSentence(c byte) bool { return c == '.' || c == '?' || c == '!' }

// cutSentence returns the first sentence or line of s, and the white space that follows it.
func cutSentence(s string) (sentence, gap string) {
	end := 0
	for ; end < len(s); end++ {
		afterStop := s[end] == ' ' && end > 0 && endsSentence(s[end-1])
		if afterStop || s[end] == '\n' || s[end] == '\r' {
			break
		}
	}
	rest := strings.TrimLeft(s[end:], " \r\n")
	return s[:end], s[end : len(s)-len(rest)]
}
