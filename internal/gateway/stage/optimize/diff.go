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

// Diff compares two texts word by word. The search takes a second at most, and is coarser if that is too little.
func Diff(before, after string) []Change {
	const first = 0xE000 // past the surrogates
	if before == after {
		return []Change{{"same", before}}
	}
	var units []string
	codes := map[string]rune{}
	encode := func(text string) (encoded []rune) {
		for _, unit := range diffUnit.FindAllString(text, -1) {
			if codes[unit] == 0 {
				codes[unit], units = first+rune(len(units)), append(units, unit)
			}
			encoded = append(encoded, codes[unit])
		}
		return encoded
	}
	a, b := encode(before), encode(after)
	if len(units) > unicode.MaxRune-first {
		return []Change{{"removed", before}, {"added", after}}
	}
	var changes []Change
	for _, d := range diffmatchpatch.New().DiffMainRunes(a, b, false) {
		var text strings.Builder
		for _, code := range d.Text {
			text.WriteString(units[code-first])
		}
		changes = append(changes, Change{[...]string{"removed", "same", "added"}[d.Type+1], text.String()})
	}
	return changes
}
