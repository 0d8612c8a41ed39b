package words

import "strings"

// maxNamed is how many names Some writes out.
const maxNamed = 20

// Some writes a list of names. Of a long one, it writes the first and counts the rest.
func Some(names []string) string {
	if len(names) <= maxNamed {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:maxNamed], ", ") + " and " + Count(len(names)-maxNamed) + " more"
}
