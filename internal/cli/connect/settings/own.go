package settings

import (
	"bytes"
	"errors"
)

// Own is the format of a file that is wholly ours. Its one Edit has the whole text as its Value.
// A file that has another first line is somebody else's, and is left alone.
var Own = Format{Comment: "# ", edit: func(text []byte, _ string, e Edit) ([]byte, error) {
	whole, _ := e.Value.(string)
	firstLine, _, _ := bytes.Cut([]byte(whole), []byte("\n"))
	if len(bytes.TrimSpace(text)) > 0 && !bytes.HasPrefix(text, firstLine) {
		return nil, errors.New("Launchpad did not write it, and would have to replace all of it; name a new file")
	}
	return []byte(whole), nil
}}
