package optimize

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// fieldLine is a line of a record, a header or a transcript, if there are several.
	fieldLine = regexp.MustCompile(`^[\w.-]{1,40}: +\S`)

	// recordStart and dateStart open a line of YAML or of a log.
	recordStart = regexp.MustCompile(`^(?:(?:- +)?[a-z_][\w.-]*:(?: |$)|.{0,16}\d\d:\d\d:\d\d)`)
	dateStart   = regexp.MustCompile(`^\d{4}[-/]\d\d[-/]\d\d`)

	// These open a line of code, and the operators may stand anywhere in one.
	firstWords = setOf(strings.Fields(`$ import from def class package return print select sudo echo git diff cd ls cat grep curl docker kubectl npm pip apt ssh
		SELECT FROM WHERE INSERT UPDATE DELETE CREATE RUN COPY TRACE DEBUG INFO WARN WARNING ERROR FATAL`)...)
	blockWords = setOf("for", "if", "elif", "while", "with")
	openings   = []string{"[", "<", "@", "+", "#!", "#include", "#define", "//", "(def", "(let"}
	operators  = []string{"&&", "::", "<-", "->", ":/", " ./", " ~/"}
)

// looksLikeCode reports whether a line has, outside its inline code and quotes, the marks of code, data or a table.
func looksLikeCode(text string) bool {
	m := maskLines(text, line{text: text})
	s := strings.TrimSpace(m.text)
	hasOperator := func(operator string) bool { return strings.Contains(s, operator) }
	isCodeSpan := func(span string) bool { return strings.IndexByte(`{\/`, span[0]) >= 0 }
	return strings.ContainsAny(s, "}=|\t\r\\│┃║") ||
		strings.HasSuffix(s, ";") ||
		opensAsCode(s) ||
		hasCodePunctuation(s) ||
		slices.ContainsFunc(operators, hasOperator) ||
		slices.ContainsFunc(m.held, isCodeSpan)
}

func opensAsCode(s string) bool {
	first, _, _ := strings.Cut(s, " ")
	isKeyword := firstWords[strings.TrimSuffix(first, ":")]
	opensBlock := blockWords[first] && strings.HasSuffix(s, ":")
	isFlag := len(first) > 1 && first[0] == '-'
	hasOpening := func(opening string) bool { return strings.HasPrefix(s, opening) }
	return isKeyword || opensBlock || isFlag ||
		slices.ContainsFunc(openings, hasOpening) ||
		dateStart.MatchString(s) ||
		strings.Contains(s, ":") && recordStart.MatchString(s)
}

// hasCodePunctuation looks for a call, a flag, a path, or values with only a separator between them.
func hasCodePunctuation(s string) bool {
	// A sentence may speak of a flag or a path.
	mayBeCommand := s != "" && !isUpper(s[0]) && !isPunctuated(s)
	for i := 1; i+1 < len(s); i++ {
		switch s[i] {
		case '(':
			if isWordByte(s[i-1]) && !strings.HasPrefix(s[i:], "(s)") {
				return true
			}
		case '-', '/':
			if mayBeCommand && opensFlagOrPath(s, i) {
				return true
			}
		case ',', ';':
			if s[i+1] != ' ' && !groupsDigits(s, i) {
				return true
			}
		}
	}
	return strings.HasSuffix(s, "(") || strings.HasSuffix(s, "))")
}

// opensFlagOrPath reports whether the dash or slash at i opens a word such as -v, --all or /etc.
func opensFlagOrPath(s string, i int) bool {
	name := strings.TrimPrefix(s[i+1:], "-")
	return s[i-1] == ' ' && name != "" && isLetter(name[0])
}

// groupsDigits reports whether the character at i is the comma of a number such as 1,250.
func groupsDigits(s string, i int) bool {
	after := s[i+1:]
	digits := len(after) - len(strings.TrimLeft(after, "0123456789"))
	return s[i] == ',' && isDigit(s[i-1]) && digits == 3
}
