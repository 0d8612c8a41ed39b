package route

import (
	"fmt"
	"slices"
	"strings"
)

// Refused is what becomes of the requests for a model that has failed, if nothing stands in for it.
const Refused = "its requests are refused"

// WhenDown says what becomes of the requests for a hosted model that has failed.
func (r *Router) WhenDown(model string) string {
	var others []string
	for _, stored := range r.Aliases() {
		alias := stored.Value
		standIn := r.standIn(alias, model)
		switch {
		case standIn == "":
		case alias.Name == model:
			return "its requests go to " + standIn
		case slices.Contains(alias.Models, model):
			others = append(others, fmt.Sprintf("those for %s go to %s", alias.Name, standIn))
		}
	}
	isRated := func(rated Rated) bool { return rated.Name == model }
	if rated := r.Rated(); r.Auto().Modes.Routing == On && len(rated) > 1 && slices.ContainsFunc(rated, isRated) {
		others = append(others, "those for “auto” go to another model")
	}
	if len(others) == 0 {
		return Refused
	}
	return "requests that name it are refused, while " + strings.Join(others, " and ")
}

// standIn names the model that answers for an alias while one model is down, or returns "".
func (r *Router) standIn(alias Alias, down string) string {
	for _, name := range alias.Models {
		target, exists := r.Target(name)
		switch {
		case !exists:
		case target.External != nil && !r.providers.Stopped():
			return name + " if their client may reach it"
		case target.Hosted != nil && name != down && target.Hosted.Serving():
			return name
		case target.Hosted != nil && !alias.On(Down):
			return ""
		}
	}
	return ""
}

// ShadowOfModel says why requests for a hosted model's name never reach it, or returns "".
func (r *Router) ShadowOfModel(model string) string {
	alias := r.aliases.Get(model)
	if !alias.Stored() || slices.Contains(alias.Value.Models, model) {
		return ""
	}
	return "an alias has its name, so requests for that name go to " + strings.Join(alias.Value.Models, ", then ")
}

// ShadowOfAuto says why requests for AutoName never reach automatic routing, or returns "".
func (r *Router) ShadowOfAuto() string { return r.shadowOfName(AutoName) }

// ShadowOfDefault returns the pattern of the box's rule that takes all of Claude's names from the default model, or "".
func (r *Router) ShadowOfDefault() string {
	for _, rule := range r.Tiers(WholeBox).Value {
		if rule.covers("claude-*") {
			return rule.Pattern
		}
	}
	return ""
}

// shadowOfName says what answers to a name before the tier map or automatic routing is asked, or returns "".
func (r *Router) shadowOfName(name string) string {
	switch {
	case len(r.named(name).Targets) == 0:
		return ""
	case r.aliases.Get(name).Stored():
		return "an alias has that name, and aliases come first"
	}
	return "a model has that name, and models come first"
}

// shadowOfRule says why no request reaches a rule of a tier map, or returns "".
func (r *Router) shadowOfRule(rule Rule, earlier []Rule) string {
	for _, other := range earlier {
		if other.covers(rule.Pattern) {
			return fmt.Sprintf("the rule for %s comes first and matches all its names", other.Pattern)
		}
	}
	providerName, _, hasSlash := strings.Cut(rule.Pattern, "/")
	if p, err := r.providers.Provider(providerName); err == nil && hasSlash && len(p.Models) == 0 {
		return fmt.Sprintf("those are names of the provider %s, and models come first", p.Name)
	}
	if rule.Pattern == AutoName && len(r.autoPlan().Targets) > 0 {
		return "“auto” is automatic routing’s own name"
	}
	return r.shadowOfName(rule.Pattern)
}

// covers reports whether a rule matches every name that a pattern does. Only a star of its own can match one of the pattern's.
func (rule Rule) covers(pattern string) bool {
	return rule.matches(pattern) && !strings.Contains(rule.Pattern, "?")
}

// isCoveredBy reports whether every request that meets a rule also meets an earlier one.
func (rule TierRule) isCoveredBy(earlier TierRule) bool {
	least := Facts{Client: rule.Client, Application: rule.Application, Prompt: rule.MinPrompt, Has: rule.Has}
	endsSooner := earlier.MaxPrompt != 0 && (rule.MaxPrompt == 0 || rule.MaxPrompt > earlier.MaxPrompt)
	if !earlier.admits(least) || endsSooner {
		return false
	}
	if len(earlier.Phrases) == 0 {
		return true
	}
	escapes := func(phrase string) bool {
		return !slices.ContainsFunc(earlier.Phrases, func(part string) bool { return says(phrase, part) })
	}
	return len(rule.Phrases) > 0 && !slices.ContainsFunc(rule.Phrases, escapes)
}
