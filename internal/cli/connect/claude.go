package connect

import (
	"fmt"
	"slices"
	"strings"

	"launchpad/internal/cli/connect/settings"
)

const (
	// claudeDefault is the name that Claude Code asks for unless it is told another.
	claudeDefault = "claude-opus-5-6"
	// smallestAgentWindow is the smallest window that holds an agent's own prompt, of 30 to 55 KB, and some work.
	smallestAgentWindow = 24_576
	// smallestAutoWindow is the smallest window that holds auto mode's check: 146 KB of rules, and the conversation.
	smallestAutoWindow = 64_000

	// Claude Code takes a compaction window only within these bounds, and
	// counts the output cap against it up to claudeMaxReserved.
	claudeMinWindow   = 100_000
	claudeMaxWindow   = 1_000_000
	claudeMaxReserved = 20_000
)

var claude = &Tool{
	text: claudeExports,
	Name: "claude", Title: "Claude Code", format: settings.StrictJSON,
	dirVariable: "CLAUDE_CONFIG_DIR", dir: ".claude", files: []string{"settings.json"},
	edits: func(e Endpoint) (edits []settings.Edit) {
		for _, v := range claudeEnv(e) {
			edit := settings.Set(nil, "env", v.name)
			if v.value != "" {
				edit.Value = v.value
			}
			edits = append(edits, edit)
		}
		if !e.atAnthropic() {
			edits = append(edits, claudeStartMode())
		}
		if e.Offer == nil {
			return edits
		}
		searches := e.Offer.Chosen.WebSearch || e.atAnthropic()
		return slices.Concat(edits, claudeSearch(searches), claudePicker(e.Offer), []settings.Edit{claudePricing(e.Offer)})
	},
}

// variable is an environment variable. One with no value is unset, since a value from an earlier set-up would do harm.
type variable struct{ name, value string }

func claudeEnv(e Endpoint) []variable {
	env := []variable{{"ANTHROPIC_BASE_URL", e.URL}, {"ANTHROPIC_AUTH_TOKEN", e.Key}}
	if e.CAFile != "" {
		env = append(env, variable{"NODE_EXTRA_CA_CERTS", e.CAFile})
	}
	for _, family := range []string{"FABLE", "OPUS", "SONNET", "HAIKU"} {
		pin := variable{name: "ANTHROPIC_DEFAULT_" + family + "_MODEL"}
		if e.Pinned {
			pin.value = e.Model
		}
		env = append(env, pin)
	}
	env = append(env, claudeWindow(e)...)
	return append(env,
		variable{"API_TIMEOUT_MS", fmt.Sprint(agentTimeout.Milliseconds())},
		variable{"CLAUDE_STREAM_IDLE_TIMEOUT_MS", fmt.Sprint(agentTimeout.Milliseconds())},
		claudeAutoMode(e))
}

// claudeAutoMode has auto mode ask the model about each action, as we have no server-side
// check. Claude Code heeds that until 16 February 2027. Left out, auto mode asks the person.
// That is right for a small window, where each check would overflow and set off a compaction.
func claudeAutoMode(e Endpoint) variable {
	v := variable{name: "CLAUDE_CODE_AUTO_MODE_SERVER"}
	if !e.atAnthropic() && (e.ContextTokens == 0 || e.ContextTokens >= smallestAutoWindow) {
		v.value = "0"
	}
	return v
}

// claudeWindow makes Claude Code compact in time, under its own model names and under ours.
//
// It heeds CLAUDE_CODE_MAX_CONTEXT_TOKENS only under ours, and then compacts
// 13,000 tokens and an output cap short of it, which in a small window is on
// every turn. A small window is therefore given as a share of the least that it takes.
func claudeWindow(e Endpoint) []variable {
	var output, context, window, percent string
	if e.ContextTokens > 0 {
		output = fmt.Sprint(e.outputTokens())
		window = fmt.Sprint(min(max(e.ContextTokens, claudeMinWindow), claudeMaxWindow))
		if e.ContextTokens >= claudeMinWindow {
			context = fmt.Sprint(e.ContextTokens)
		} else {
			usable := claudeMinWindow - min(e.outputTokens(), claudeMaxReserved)
			percent = fmt.Sprintf("%.1f", 100*float64(e.compactAt())/float64(usable))
		}
	}
	return []variable{
		{"CLAUDE_CODE_MAX_CONTEXT_TOKENS", context}, {"CLAUDE_CODE_MAX_OUTPUT_TOKENS", output},
		{"CLAUDE_CODE_AUTO_COMPACT_WINDOW", window}, {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", percent},
	}
}

func claudeExports(e Endpoint) string {
	var lines strings.Builder
	var stale []string
	for _, v := range claudeEnv(e) {
		if v.value == "" {
			stale = append(stale, v.name)
		} else {
			fmt.Fprintln(&lines, export(v.name, v.value))
		}
	}
	return lines.String() + unset(stale) + "\n"
}
