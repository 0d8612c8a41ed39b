package optimize

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// field is a line of a record, a header or a transcript, if there are several.
	field = regexp.MustCompile(`^[\w.-]{1,40}: +\S`)

	// record opens a line of YAML or of a log.
	record = regexp.MustCompile(`^(?:(?:- +)?[a-z_][\w.-]*:(?: |$)|.{0,16}\d\d:\d\d:\d\d)`)
	date   = regexp.MustCompile(`^\d{4}[-/]\d\d[-/]\d\d`)

	firstWords = setOf(strings.Fields(`$ import from def class package return print select sudo echo git diff cd ls cat grep curl docker kubectl npm pip apt ssh
		SELECT FROM WHERE INSERT UPDATE DELETE CREATE RUN COPY TRACE DEBUG INFO WARN WARNING ERROR FATAL`)...)
	blockWords = setOf("for", "if", "elif", "while", "with")
	openings   = []string{"[", "<", "@", "+", "#!", "#include", "#define", "//", "(def", "(let"}
	operators  = []string{"&&", "::", "<-", "->", ":/", " ./", " ~/"}
)

// looksLikeCode reports whether a line has, outside its inline code and quotes, the marks of code, data or a table.
func looksLikeCode(s string) bool {
	m := maskLines(s, line{text: s})
	if s = strings.TrimSpace(m.text); s == "" && len(m.held) == 0 {
		return false
	}
	return strings.ContainsAny(s, "}=|\t\r\\│┃║") || strings.HasSuffix(s, ";") || opensAsCode(s) || hasCodePunctuation(s) ||
		slices.ContainsFunc(operators, func(operator string) bool { return strings.Contains(s, operator) }) ||
		slices.ContainsFunc(m.held, func(span string) bool { return strings.IndexByte(`{\/`, span[0]) >= 0 })
}

func opensAsCode(s string) bool {
	first, _, _ := strings.Cut(s, " ")
	return firstWords[strings.TrimSuffix(first, ":")] || blockWords[first] && strings.HasSuffix(s, ":") || len(first) > 1 && first[0] == '-' ||
		slices.ContainsFunc(openings, func(opening string) bool { return strings.HasPrefix(s, opening) }) ||
		date.MatchString(s) || strings.Contains(s, ":") && record.MatchString(s)
}

// hasCodePunctuation looks for a call, a flag, a path, or values with only a separator between them.
func hasCodePunctuation(s string) bool {
	command := s != "" && !isUpper(s[0]) && !punctuated(s) // a sentence may speak of a flag or a path
	for i := 1; i+1 < len(s); i++ {
		switch before, after := s[i-1], s[i+1]; s[i] {
		case '(':
			if isWordByte(before) && !strings.HasPrefix(s[i:], "(s)") {
				return true
			}
		case '-', '/':
			if command && before == ' ' && (isLetter(after) || after == '-' && i+2 < len(s) && isLetter(s[i+2])) {
				return true
			}
		case ',', ';':
			if after != ' ' && !groupsDigits(s, i) {
				return true
			}
		}
	}
	return strings.HasSuffix(s, "(") || strings.HasSuffix(s, "))")
}

// groupsDigits reports whether the character at i is the comma of a number such as 1,250.
func groupsDigits(s string, i int) bool {
	return s[i] == ',' && s[i-1]-'0' < 10 && len(s[i+1:])-len(strings.TrimLeft(s[i+1:], "0123456789")) == 3
}
