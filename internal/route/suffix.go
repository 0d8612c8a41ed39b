package route

import (
	"regexp"
	"strings"
)

// windowSuffix matches the size in brackets with which Claude Code marks a long window, as in coder[1m].
var windowSuffix = regexp.MustCompile(`(?i)(\s*\[\d+(\.\d+)?[km]\])+$`)

// withoutWindowSuffix returns the model's own name. No model, alias or provider's id has brackets in it.
func withoutWindowSuffix(name string) string {
	if !strings.HasSuffix(name, "]") {
		return name
	}
	return windowSuffix.ReplaceAllString(name, "")
}
