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
}

func (l line) blank() bool { return strings.TrimSpace(l.text) == "" }

// linesOf marks the lines that are not prose. Doubt protects. open says that a code fence was never closed.
func linesOf(text string) (lines []line, open bool) {
	var fence string
	for s := range strings.Lines(text) {
		marker, rest := fenceOf(s)
		fenced := fence != "" || marker != ""
		lines = append(lines, line{s, fenced, fenced})
		switch {
		case fence == "":
			fence = marker
		case strings.HasPrefix(marker, fence) && rest == "" && !strings.HasPrefix(s, "    "):
			fence = ""
		}
	}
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
		return "", ""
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
	var above []int
	for i, l := range lines {
		columns := columnsOf(l.text)
		whole = whole || looksLikeCode(l.text) || slices.ContainsFunc(columns, func(c int) bool {
			_, shared := slices.BinarySearch(above, c)
			return shared
		})
		above, quoted = columns, quoted || l.text[0] == '>'
		lines[i].protected = quoted || strings.TrimLeftFunc(l.text, unicode.IsSpace) != l.text
	}
	for i := range lines {
		lines[i].protected = lines[i].protected || whole
	}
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

var codeOpenings = []string{
	"$ ", "#!", "#include", "#define", "//", "/*", "--", "++", "@", "import ", "from ", "def ", "class ", "package ", "return ", "sudo ", "echo ", "git ",
	"SELECT ", "FROM ", "WHERE ", "INSERT ", "UPDATE ", "DELETE ", "CREATE ",
}

// looksLikeCode reports whether a line has, outside its inline code and quotes, the marks of code, data or a table.
func looksLikeCode(s string) bool {
	s = strings.TrimSpace(maskLines(s, line{text: s}).text)
	if s == "" {
		return false
	}
	if strings.ContainsAny(s, "{}=|\t\\│┃") || strings.HasSuffix(s, ";") || s[0] == '[' || s[0] == '<' || strings.Contains(s, "&&") {
		return true
	}
	if i := strings.IndexByte(s, '('); i > 0 && isWordByte(s[i-1]) && !strings.HasPrefix(s[i:], "(s)") {
		return true
	}
	return strings.Count(s, ",") > strings.Count(s, ", ")+strings.Count(s, ",0")+1 || // comma-separated values
		slices.ContainsFunc(codeOpenings, func(opening string) bool { return strings.HasPrefix(s, opening) })
}
