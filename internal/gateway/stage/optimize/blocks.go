package optimize

import (
	"slices"
	"strings"
	"unicode"
)

// A line is one line of a text, with its line break.
type line struct {
	text string
	// protected is true if no rule may change the line.
	protected bool
	// fenced is true within a code fence, and of the fence itself.
	fenced bool
	// tabular is true if the line may be a table's row.
	tabular bool
}

// endlessFence is a fence that no line closes. After a nested or misplaced one, there is no telling code from prose.
const endlessFence = "\n\n"

// linesOf marks the lines that are not prose, and those in doubt. fenceOpen is true if a code fence was never closed.
func linesOf(text string) (lines []line, fenceOpen bool) {
	lines = make([]line, 0, strings.Count(text, "\n")+1)
	for s := range strings.Lines(text) {
		lines = append(lines, line{text: s})
	}
	fenceOpen = markFences(lines)
	markTables(lines)
	start := 0
	for end := range len(lines) + 1 {
		if end == len(lines) || lines[end].fenced || isBlank(lines[end].text) {
			protectParagraph(lines[start:end])
			start = end + 1
		}
	}
	protectBlankNeighbours(lines)
	return lines, fenceOpen
}

func markFences(lines []line) (fenceOpen bool) {
	fence := ""
	for i, l := range lines {
		marker, rest := fenceOf(l.text)
		if fence != "" || marker != "" {
			lines[i].fenced = true
			lines[i].protected = true
		}
		switch {
		case fence == "":
			fence = marker
		case strings.HasPrefix(marker, fence) && rest == "" && !strings.HasPrefix(l.text, "    "):
			fence = ""
		case strings.Contains(l.text, fence):
			fence = endlessFence
		}
	}
	return fence != ""
}

// fenceOf returns the run of backticks or tildes that makes s a code fence, and what follows it.
func fenceOf(s string) (marker, rest string) {
	s = strings.TrimSpace(s)
	if !strings.HasPrefix(s, "```") && !strings.HasPrefix(s, "~~~") {
		if strings.Count(s, "```")%2 == 0 {
			return "", ""
		}
		return "```", s // The fence follows a sentence or a list's bullet.
	}
	rest = strings.TrimLeft(s, s[:1])
	if isInlineCode := s[0] == '`' && strings.Contains(rest, "`"); isInlineCode {
		return "", ""
	}
	return s[:len(s)-len(rest)], rest
}

// protectParagraph protects all of a paragraph that holds code or a table, since
// not every line of those shows it. A block quote runs to the paragraph's end.
func protectParagraph(lines []line) {
	isData := holdsCodeOrData(lines)
	inQuote := false
	for i, l := range lines {
		inQuote = inQuote || strings.HasPrefix(strings.TrimLeft(l.text, " -*.)0123456789"), ">")
		indented := strings.TrimLeftFunc(l.text, unicode.IsSpace) != l.text
		lines[i].protected = isData || inQuote || indented
	}
}

func holdsCodeOrData(paragraph []line) bool {
	fields := 0
	for _, l := range paragraph {
		if strings.Contains(l.text, ": ") && fieldLine.MatchString(l.text) {
			fields++
		}
		if l.tabular || fields > 1 || looksLikeCode(l.text) {
			return true
		}
	}
	return false
}

// protectBlankNeighbours protects the blank lines beside protected ones, since they may be part of the code.
func protectBlankNeighbours(lines []line) {
	for i := 1; i < len(lines); i++ {
		if lines[i-1].protected && isBlank(lines[i].text) {
			lines[i].protected = true
		}
	}
	for i := len(lines) - 2; i >= 0; i-- {
		if lines[i+1].protected && isBlank(lines[i].text) {
			lines[i].protected = true
		}
	}
}

// markTables marks the lines whose cells line up with the line above or, if neither is a sentence, are as many.
func markTables(lines []line) {
	// above is the index of the last line that was not blank.
	above := 0
	var edgesAbove []int
	for i, l := range lines {
		if isBlank(l.text) {
			continue
		}
		edges := cellEdges(l.text)
		if len(edges) > 1 && len(edgesAbove) > 1 {
			adjacent := i == above+1
			aligned := shareAnEdge(edges, edgesAbove)
			noSentence := !isPunctuated(l.text) && !isPunctuated(lines[above].text)
			asManyCells := len(edges) == len(edgesAbove)
			if aligned && (adjacent || noSentence) || adjacent && noSentence && asManyCells {
				lines[i].tabular = true
				lines[above].tabular = true
			}
		}
		above = i
		edgesAbove = edges
	}
}

func shareAnEdge(edges, others []int) bool {
	return slices.ContainsFunc(edges, func(edge int) bool {
		_, found := slices.BinarySearch(others, edge)
		return found
	})
}

// isPunctuated reports whether a line ends as a sentence or a lead-in does.
func isPunctuated(s string) bool {
	s = strings.TrimSpace(s)
	return s != "" && (endsSentence(s[len(s)-1]) || s[len(s)-1] == ':')
}

// cellEdges lists, in order, where a line's cells start and end, if gaps set them
// apart. A start in column n is 2n and an end is 2n+1, so that one never equals the other.
func cellEdges(s string) (edges []int) {
	const mostEdges = 1024
	s = strings.TrimSpace(s)
	if !strings.Contains(s, "  ") {
		return nil
	}
	column := 0
	spaces := 0
	for _, r := range s {
		switch {
		case len(edges) == mostEdges:
			return edges
		case r == ' ':
			spaces++
			if spaces == 2 && len(edges) > 0 {
				edges = append(edges, 2*(column-1)+1)
			}
		case spaces >= 2:
			edges = append(edges, 2*column)
			spaces = 0
		default:
			spaces = 0
		}
		column++
	}
	return append(edges, 2*column+1)
}
