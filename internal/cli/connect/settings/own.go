package settings

import (
	"errors"
	"slices"
	"strings"
)

// Own is the format of a file that is wholly ours. Its one Edit has the whole text as its Value.
// A file that lacks our first line is somebody else's, and is left alone.
var Own = Format{Comment: "# ", edit: func(text []byte, _ string, e Edit) ([]byte, error) {
	whole, _ := e.Value.(string)
	firstLine, _, _ := strings.Cut(whole, "\n")
	lines := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\r' || r == '\n' })
	if len(lines) > 0 && !slices.Contains(lines, firstLine) {
		return nil, errors.New("it holds other settings, and all of it would be replaced; name a new file")
	}
	return []byte(whole), nil
}}
