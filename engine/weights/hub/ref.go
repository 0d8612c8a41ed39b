package hub

import (
	"regexp"
	"strings"
)

// Ref names a model on the hub.
type Ref struct {
	Repo  string // org/repo
	Quant string // which GGUF file, such as Q4_K_M, in upper case; may be empty
}

var refPattern = regexp.MustCompile(`^(?:(?:https?://)?(?:huggingface|hf)\.co/)?(\w[\w.-]*/\w[\w.-]*)/?(?::(\w[\w.-]*))?$`)

// ParseRef reads org/repo or org/repo:QUANT, with or without the hub's address in front.
func ParseRef(source string) (Ref, bool) {
	m := refPattern.FindStringSubmatch(strings.TrimSpace(source))
	if m == nil || strings.HasSuffix(m[1], ".gguf") {
		return Ref{}, false
	}
	return Ref{m[1], strings.ToUpper(m[2])}, true
}

func (r Ref) String() string { return strings.TrimSuffix(r.Repo+":"+r.Quant, ":") }
