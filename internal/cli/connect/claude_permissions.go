package connect

import (
	"slices"

	"github.com/tidwall/gjson"

	"launchpad/internal/cli/connect/settings"
)

// claudeStartMode has Claude Code start in the mode that asks the person, unless they have chosen a mode themselves.
// It would start in auto mode, which from 16 February 2027 needs a check that only Anthropic's servers run.
func claudeStartMode() settings.Edit {
	return settings.Derive(func(file gjson.Result) any {
		if file.Get("permissions.defaultMode").String() != "" {
			return settings.Unchanged
		}
		return "default"
	}, "permissions", "defaultMode")
}

const deniedSearchMarker = "launchpadDeniedWebSearch"

// claudeSearch denies the WebSearch tool where no search can be run, and takes that back when one can.
// A key of ours records that we denied it, so that a person's own rule is never removed.
func claudeSearch(available bool) []settings.Edit {
	const tool = "WebSearch"
	denied := func(file gjson.Result) []string {
		rules := []string{}
		for _, rule := range file.Get("permissions.deny").Array() {
			rules = append(rules, rule.String())
		}
		return rules
	}
	if available {
		allow := func(file gjson.Result) any {
			if !file.Get(deniedSearchMarker).Bool() {
				return settings.Unchanged
			}
			return slices.DeleteFunc(denied(file), func(rule string) bool { return rule == tool })
		}
		return []settings.Edit{settings.Derive(allow, "permissions", "deny"), settings.Set(nil, deniedSearchMarker)}
	}
	unlessDenied := func(value func(gjson.Result) any) func(gjson.Result) any {
		return func(file gjson.Result) any {
			if slices.Contains(denied(file), tool) {
				return settings.Unchanged
			}
			return value(file)
		}
	}
	return []settings.Edit{
		settings.Derive(unlessDenied(func(gjson.Result) any { return true }), deniedSearchMarker),
		settings.Derive(unlessDenied(func(file gjson.Result) any { return append(denied(file), tool) }), "permissions", "deny"),
	}
}
