package optimize

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// Change is one stretch of a diff.
type Change struct {
	Kind string `json:"kind" enum:"removed,same,added"`
	Text string `json:"text"`
}

// diffUnit takes the space before a word with it, or the spaces between changed words would match.
var diffUnit = regexp.MustCompile(`(?s) ?(?:\p{Han}|[\pL\pM\pN_]+|.)`)

var changeKinds = map[diffmatchpatch.Operation]string{
	diffmatchpatch.DiffDelete: "removed",
	diffmatchpatch.DiffEqual:  "same",
	diffmatchpatch.DiffInsert: "added",
}

// Diff compares two texts word by word. The search takes a second at most, and is coarser if that is too little.
func Diff(before, after string) []Change {
	if before == after {
		return []Change{{"same", before}}
	}
	words := wordCodes{codes: map[string]rune{}}
	encodedBefore := words.encode(before)
	encodedAfter := words.encode(after)
	if len(words.units) > unicode.MaxRune-firstCode {
		return []Change{{"removed", before}, {"added", after}}
	}
	var changes []Change
	for _, d := range diffmatchpatch.New().DiffMainRunes(encodedBefore, encodedAfter, false) {
		changes = append(changes, Change{Kind: changeKinds[d.Type], Text: words.decode(d.Text)})
	}
	return changes
}

// firstCode is the first character after the surrogates.
const firstCode = 0xE000

// wordCodes gives each distinct diffUnit a character, since the library compares characters.
type wordCodes struct {
	codes map[string]rune
	units []string
}

func (w *wordCodes) encode(text string) (encoded []rune) {
	for _, unit := range diffUnit.FindAllString(text, -1) {
		if w.codes[unit] == 0 {
			w.codes[unit] = firstCode + rune(len(w.units))
			w.units = append(w.units, unit)
		}
		encoded = append(encoded, w.codes[unit])
	}
	return encoded
}

func (w *wordCodes) decode(encoded string) string {
	var text strings.Builder
	for _, code := range encoded {
		text.WriteString(w.units[code-firstCode])
	}
	return text.String()
}
