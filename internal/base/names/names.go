// Package names decides when two spellings are the same name.
package names

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

var invisible = strings.NewReplacer("\ufeff", "", "\u200b", "")

// Tidy removes the differences that a reader cannot see: outer and repeated
// spaces, a pasted byte-order mark or zero-width space, and Unicode form.
func Tidy(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return text // Most names are plain ASCII, and every request has some.
	}
	return norm.NFC.String(strings.Join(strings.Fields(invisible.Replace(text)), " "))
}

// Fold is the key under which a name is filed: the same for all its spellings.
func Fold(name string) string { return strings.ToLower(Tidy(name)) }
