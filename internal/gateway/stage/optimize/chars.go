package optimize

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

func isLetter(c byte) bool { return isUpper(c) || 'a' <= c && c <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }

// isWordByte takes every character that is not ASCII for a letter.
func isWordByte(c byte) bool { return c >= utf8.RuneSelf || isAlphanumeric(c) || c == '_' }

func isNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-'
}

// alphabetIndex returns 0 for a or A, and so on. c must be a letter.
func alphabetIndex(c byte) byte {
	if isUpper(c) {
		return c - 'A'
	}
	return c - 'a'
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }
