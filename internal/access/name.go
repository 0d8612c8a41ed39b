package access

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"launchpad/internal/base/names"
	"launchpad/internal/base/problem"
)

// MaxName is the length, in characters, of the longest name or label.
const MaxName = 100

// Fold is the key under which a name is filed: the same for all its spellings.
func Fold(name string) string { return names.Fold(name) }

// cleanText tidies an optional one-line text in place.
func cleanText(field string, text *string) error {
	if !utf8.ValidString(*text) {
		return problem.Invalid(field, "is not valid UTF-8 text")
	}
	*text = names.Tidy(*text)
	switch {
	case utf8.RuneCountInString(*text) > MaxName:
		return problem.Invalid(field, "is longer than %d characters", MaxName)
	case strings.ContainsFunc(*text, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }):
		return problem.Invalid(field, "contains a control character")
	}
	return nil
}

// cleanName tidies a required name in place. A name must be able to stand as
// one escaped segment of a URL path, which "." and ".." cannot.
func cleanName(name *string) error { return cleanNameAs("name", name) }

func cleanNameAs(field string, name *string) error {
	if err := cleanText(field, name); err != nil {
		return err
	}
	switch *name {
	case "":
		return problem.Invalid(field, "is required")
	case ".", "..":
		return problem.Invalid(field, "cannot be %q", *name)
	}
	return nil
}

// byName lists what view shows of each record, in the order of their folded names.
func byName[R, V any](records map[string]R, view func(R) V) []V {
	views := make([]V, 0, len(records))
	for _, name := range slices.Sorted(maps.Keys(records)) {
		views = append(views, view(records[name]))
	}
	return views
}

// Shorten makes a label of a text that nobody here has typed, and that must not be refused.
func Shorten(text string) string {
	printable := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return ' '
		}
		return r
	}, text)
	runes := []rune(names.Tidy(printable))
	return strings.TrimSpace(string(runes[:min(len(runes), MaxName)]))
}
