// Package connect writes the set-up that points a coding agent at Launchpad.
package connect

import (
	"fmt"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Endpoint is what an agent needs to know.
type Endpoint struct {
	URL           string // with no path, such as http://127.0.0.1:8400
	Key           string
	Model         string
	ContextTokens int64 // 0 when it is not known
}

// Snippet is one agent's set-up, to paste into a shell.
type Snippet struct {
	Tool  string `json:"tool"`
	Title string `json:"title"`
	Text  string `json:"text"`
}

// Snippets returns the set-up of every agent that we know.
func Snippets(e Endpoint) []Snippet {
	return []Snippet{{"claude", "Claude Code", Claude(e)}}
}

// Claude returns the shell lines that set Claude Code up.
func Claude(e Endpoint) string {
	var lines strings.Builder
	for _, v := range claudeEnv(e) {
		fmt.Fprintf(&lines, "export %s=%s\n", v.name, shellescape.Quote(v.value))
	}
	return lines.String()
}

type variable struct{ name, value string }

func claudeEnv(e Endpoint) []variable {
	env := []variable{{"ANTHROPIC_BASE_URL", e.URL}, {"ANTHROPIC_AUTH_TOKEN", e.Key}}
	if e.ContextTokens > 0 {
		env = append(env, variable{"CLAUDE_CODE_MAX_CONTEXT_TOKENS", strconv.FormatInt(e.ContextTokens, 10)})
	}
	return env
}
