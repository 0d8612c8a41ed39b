package route

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"launchpad/internal/provider"
	"launchpad/pricing"
)

// AgentDefaults has the models that Claude Code and Codex ask for unless they
// are told others, by the kind of provider that sells them.
var AgentDefaults = map[provider.Kind][]string{
	provider.Anthropic: {
		"claude-opus-5-6", "claude-sonnet-5-6", "claude-haiku-5-5", "claude-fable-5-2",
		// Claude Code goes back to these when a request for one of those is refused.
		"claude-opus-5-5", "claude-opus-5", "claude-sonnet-5-5", "claude-sonnet-5", "claude-fable-5-1",
	},
	provider.OpenAI: {"gpt-6.3-astra"},
}

// Destination is a model that a setting sends requests to.
type Destination struct {
	Model string
	// Via names the setting, as in "the alias coder".
	Via string
}

// Unpriced lists the models that have no price, of those that requests reach without naming them. Each comes once.
func (r *Router) Unpriced(book *pricing.Book) []Destination {
	var unpriced []Destination
	seen := map[string]bool{}
	for _, destination := range r.destinations() {
		target, exists := r.Target(destination.Model)
		if exists && !seen[target.Name] && !book.Price(target.Name).Priced() {
			unpriced = append(unpriced, Destination{Model: target.Name, Via: destination.Via})
			seen[target.Name] = true
		}
	}
	return unpriced
}

// destinations lists the names that aliases, tier maps and automatic routing lead to.
func (r *Router) destinations() []Destination {
	var all []Destination
	add := func(via string, models ...string) {
		for _, model := range models {
			all = append(all, Destination{Model: model, Via: via})
		}
	}
	for _, alias := range r.Aliases() {
		add("the alias "+alias.Value.Name, alias.Value.Models...)
	}
	tierMaps := r.tiers.All()
	for _, key := range slices.Sorted(maps.Keys(tierMaps)) {
		for _, rule := range tierMaps[key].Value {
			add(fmt.Sprintf("the tier map's rule %s", rule.Pattern), r.likelyModels(rule)...)
		}
	}
	if r.Auto().Modes.Routing == On {
		for _, rated := range r.Rated() {
			add("automatic routing", rated.Name)
		}
	}
	return all
}

// likelyModels returns where a rule leads. A rule that passes names on to a
// provider can lead anywhere, so it is tried with the names that clients are known to ask for.
func (r *Router) likelyModels(rule Rule) []string {
	providerName, passesNamesOn := strings.CutSuffix(rule.Model, "/*")
	if !passesNamesOn {
		return []string{rule.Model}
	}
	if !strings.ContainsAny(rule.Pattern, "*?") {
		return []string{rule.modelFor(withoutWindowSuffix(rule.Pattern))}
	}
	var models []string
	for _, p := range r.providers.Providers() {
		if p.Name != providerName {
			continue
		}
		for _, name := range slices.Concat(AgentDefaults[p.Kind], p.Models) {
			if rule.matches(strings.ToLower(name)) {
				models = append(models, rule.modelFor(name))
			}
		}
	}
	return models
}
