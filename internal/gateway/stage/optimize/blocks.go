package optimize

import (
	"slices"
	"strings"
	"unicode"
)

// A line is one line of a text, with its line break.
type line struct {
	text      string
	protected bool
	fenced    bool
	tabular   bool
}

// endless is a fence that no line closes. After a nested or misplaced one, there is no telling code from prose.
const endless = "\n\n"

func (l line) blank() bool { return strings.TrimSpace(l.text) == "" }

// linesOf marks the lines that are not prose. Doubt protects. open says that a code fence was never closed.
func linesOf(text string) (lines []line, open bool) {
	var fence string
	lines = make([]line, 0, strings.Count(text, "\n")+1)
	for s := range strings.Lines(text) {
		marker, rest := fenceOf(s)
		fenced := fence != "" || marker != ""
		lines = append(lines, line{text: s, protected: fenced, fenced: fenced})
		switch {
		case fence == "":
			fence = marker
		case strings.HasPrefix(marker, fence) && rest == "" && !strings.HasPrefix(s, "    "):
			fence = ""
		case strings.Contains(s, fence):
			fence = endless
		}
	}
	markTables(lines)
	start := 0
	for end := range len(lines) + 1 {
		if end == len(lines) || lines[end].fenced || lines[end].blank() {
			protectParagraph(lines[start:end])
			start = end + 1
		}
	}
	// The blank lines beside code may be part of it.
	for i := 1; i < len(lines); i++ {
		lines[i].protected = lines[i].protected || lines[i-1].protected && lines[i].blank()
	}
	for i := len(lines) - 2; i >= 0; i-- {
		lines[i].protected = lines[i].protected || lines[i+1].protected && lines[i].blank()
	}
	return lines, fence != ""
}

// fenceOf returns the run of backticks or tildes that makes s a code fence, and what follows it.
func fenceOf(s string) (marker, rest string) {
	s = strings.TrimSpace(s)
	if !strings.HasPrefix(s, "```") && !strings.HasPrefix(s, "~~~") {
		if strings.Count(s, "```")%2 == 0 {
			return "", ""
		}
		return "```", s // it follows a sentence or a list's bullet
	}
	if rest = strings.TrimLeft(s, s[:1]); s[0] == '`' && strings.Contains(rest, "`") {
		return "", "" // inline code
	}
	return s[:len(s)-len(rest)], rest
}

// protectParagraph protects all of a paragraph that holds code or a table, since
// not every line of those shows it. A block quote runs to the paragraph's end.
func protectParagraph(lines []line) {
	var whole, quoted bool
	fields := 0
	for i, l := range lines {
		if strings.Contains(l.text, ": ") && field.MatchString(l.text) {
			fields++
		}
		whole = whole || l.tabular || fields > 1 || looksLikeCode(l.text)
		quoted = quoted || strings.HasPrefix(strings.TrimLeft(l.text, " -*.)0123456789"), ">")
		lines[i].protected = quoted || strings.TrimLeftFunc(l.text, unicode.IsSpace) != l.text
	}
	for i := range lines {
		lines[i].protected = lines[i].protected || whole
	}
}

// markTables marks the lines whose cells line up with the line above or, if neither is a sentence, are as many.
func markTables(lines []line) {
	var above []int
	last := 0
	for i, l := range lines {
		if l.blank() {
			continue
		}
		columns := columnsOf(l.text)
		if len(columns) > 1 && len(above) > 1 {
			aligned := slices.ContainsFunc(columns, func(c int) bool {
				_, shared := slices.BinarySearch(above, c)
				return shared
			})
			cells := !punctuated(l.text) && !punctuated(lines[last].text)
			if i == last+1 && (aligned || cells && len(columns) == len(above)) || aligned && cells {
				lines[i].tabular, lines[last].tabular = true, true
			}
		}
		above, last = columns, i
	}
}

// punctuated reports whether a line ends as a sentence or a lead-in does.
func punctuated(s string) bool {
	s = strings.TrimSpace(s)
	return s != "" && (endsSentence(s[len(s)-1]) || s[len(s)-1] == ':')
}

// columnsOf lists, in order, where a line's cells start (even numbers) and end (odd) if gaps set them apart.
func columnsOf(s string) (columns []int) {
	if s = strings.TrimSpace(s); !strings.Contains(s, "  ") {
		return nil
	}
	column, spaces := 0, 0
	for _, r := range s {
		if r == ' ' {
			if spaces++; spaces == 2 && len(columns) > 0 {
				columns = append(columns, 2*(column-1)+1)
			}
		} else {
			if spaces >= 2 {
				columns = append(columns, 2*column)
			}
			spaces = 0
		}
		column++
	}
	return append(columns, 2*column+1)
}
