package optimize

import "strings"

const (
	// maxPassage is in bytes, and fits any model's window.
	maxPassage = 1500
	// leastPassageWords makes a passage worth a call.
	leastPassageWords = 6
)

// piece is a part of a prompt. Only a passage is shown to a model.
type piece struct {
	text      string
	isPassage bool
}

// piecesOf cuts a text into pieces that join to make it again. A passage is
// prose from one paragraph, in whole sentences where it can be.
func piecesOf(text string) (pieces []piece) {
	m := mask(text)
	add := func(masked string, prose bool) {
		var p piece
		p.text, m.held = unmask(masked, m.held)
		p.isPassage = prose && len(p.text) <= 2*maxPassage && len(wordsOf(masked)) >= leastPassageWords
		pieces = append(pieces, p)
	}
	for rest := m.text; rest != ""; {
		prose := strings.TrimLeft(rest, blockMark+" \r\n")
		add(rest[:len(rest)-len(prose)], false)
		passage := strings.TrimRight(prose[:passageEnd(prose)], " \r\n")
		add(passage, true)
		rest = prose[len(passage):]
	}
	return pieces
}

// passageEnd returns the length of the first passage of masked prose. It is above 0 unless s is empty.
func passageEnd(s string) int {
	end := min(len(s), maxPassage)
	for _, border := range []string{blockMark, "\n\n", "\n\r\n"} {
		if i := strings.Index(s[:end], border); i >= 0 {
			end = i
		}
	}
	if end < maxPassage {
		return end
	}
	for _, border := range []string{"\n", ". ", "。", " "} {
		if i := strings.LastIndex(s[:end], border); i > 0 {
			return i + len(border)
		}
	}
	return max(1, len(strings.ToValidUTF8(s[:end], "")))
}
