package hub

import (
	"regexp"
	"strings"
)

// Ref names a model on the hub.
type Ref struct {
	// Repo is written as org/repo.
	Repo string
	// Quant, if set, chooses a GGUF file. It is in upper case, as Q4_K_M.
	Quant string
}

var refPattern = regexp.MustCompile(`^(?:(?:https?://)?(?:huggingface|hf)\.co/)?(\w[\w.-]*/\w[\w.-]*)/?(?::(\w[\w.-]*))?$`)

// ParseRef reads org/repo or org/repo:QUANT, with or without the hub's address in front.
func ParseRef(source string) (Ref, bool) {
	m := refPattern.FindStringSubmatch(strings.TrimSpace(source))
	if m == nil || strings.HasSuffix(m[1], ".gguf") {
		return Ref{}, false
	}
	return Ref{Repo: m[1], Quant: strings.ToUpper(m[2])}, true
}

func (r Ref) String() string { return strings.TrimSuffix(r.Repo+":"+r.Quant, ":") }
