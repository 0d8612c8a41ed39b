package dialect

import (
	"fmt"
	"slices"
	"strings"

	"launchpad/internal/dialect/span"
)

// withNotice returns notices with a new one at the end, unless it is there
// already or the list is full. It never changes the list that it is given.
func withNotice(notices []string, format string, args []any) []string {
	if len(notices) == maxNotices {
		return notices
	}
	notice := sprintf(format, args)
	if slices.Contains(notices, notice) {
		return notices
	}
	return append(slices.Clip(notices), notice)
}

// sprintf formats a message in which a client's own words are cut short and made printable.
func sprintf(format string, args []any) string {
	safe := slices.Clone(args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			safe[i] = printable(arg)
		case span.Value:
			safe[i] = printable(string(arg.Keyword()))
		case span.Text:
			safe[i] = printable(string(arg.Keyword()))
		}
	}
	return fmt.Sprintf(format, safe...)
}

// printable returns the start of s in a form that a header or a log can hold.
func printable(s string) string {
	const longest = 120
	return strings.Map(func(c rune) rune {
		if c < ' ' || c > '~' {
			return '?'
		}
		return c
	}, s[:min(len(s), longest)])
}
