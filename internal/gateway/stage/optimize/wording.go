package optimize

import (
	"slices"
	"strings"
)

// wordingCues are in tasks whose material is the words themselves, quoted or not.
var wordingCues = []string{
	"translat", "rewrit", "reword", "phras", "gramma", "spelling", "typo", "wording", "verbatim", "repeat", "replace",
	"this sentence", "many words", "many times", "count the", "the tone", "poem", "lyric",
}

// spacingCues are in tasks for which a stray space is material too.
var spacingCues = []string{"proofread", "repeat exactly", "repeat after me", "many spaces", "many characters"}

// A layer is a part of a text that a rule changes. A text that must keep its spacing keeps its wording too.
type layer int

const (
	wording layer = iota + 1
	spacing
)

// keptLayer returns the last layer that masked prose must keep, because of the task that it sets or because it is verse. It is 0 for none.
func keptLayer(prose string) layer {
	lower := strings.ToLower(prose)
	has := func(cue string) bool { return strings.Contains(lower, cue) }
	switch {
	case slices.ContainsFunc(spacingCues, has):
		return spacing
	case slices.ContainsFunc(wordingCues, has) || hasVerse(prose):
		return wording
	}
	return 0
}

// hasVerse looks for two short lines in a row that run on into a third, and are no list.
func hasVerse(prose string) bool {
	const mostWords = 10
	run := 0
	for text := range strings.Lines(prose) {
		text = strings.TrimSpace(text)
		if text != "" && run >= 2 {
			return true
		}
		words, _ := countWords(text)
		if text != "" && words <= mostWords && isLetter(text[0]) && !isPunctuated(text) {
			run++
		} else {
			run = 0
		}
	}
	return false
}

// accumulates reports whether a sentence may mean more when it is said twice, as "Add 5 to the total." does.
func accumulates(sentence string) bool {
	if strings.ContainsAny(sentence, "0123456789") {
		return true
	}
	return slices.ContainsFunc(wordsOf(sentence), func(w string) bool { return numberWords[w] || stepWords[w] })
}

var stepWords = setOf("one", "once", "again", "another", "next", "then", "step", "turn", "move", "add", "double")
