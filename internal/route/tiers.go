package route

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/match"

	"launchpad/internal/access"
	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
	"launchpad/quota"
)

const (
	maxRules   = 200
	maxPattern = 200
)

// Rule sends the names that match a pattern to a model.
type Rule struct {
	Pattern  string `json:"pattern" doc:"A name in which * stands for any text, such as claude-haiku-*. Case does not matter."`
	Model    string `json:"model" doc:"A model or an alias. PROVIDER/* is that provider's model of the name asked for."`
	Thinking string `json:"thinking,omitempty" doc:"on or off overrules what the client asks for."`
}

func (rule Rule) modelFor(name string) string {
	if provider, ok := strings.CutSuffix(rule.Model, "/*"); ok {
		return provider + "/" + name
	}
	return rule.Model
}

func (rule Rule) matches(name string) bool {
	matched, _ := match.MatchLimit(name, rule.Pattern, 100)
	return matched
}

var tierMaps = setting.Definition[[]Rule]{Table: "tier_maps", Default: []Rule{}}

// These start the keys under which tier maps are stored. The box's own is that of the client "".
const (
	clientTierPrefix = "/"
	teamTierPrefix   = "team/"
)

func tierMapKey(owner quota.Owner) string {
	if owner.Scope == quota.Team {
		return teamTierPrefix + owner.Name
	}
	return clientTierPrefix + owner.Name
}

// tierOwner is the inverse of tierMapKey.
func tierOwner(key string) quota.Owner {
	if team, isTeam := strings.CutPrefix(key, teamTierPrefix); isTeam {
		return quota.Owner{Scope: quota.Team, Name: team}
	}
	if key == clientTierPrefix {
		return WholeBox
	}
	return quota.Owner{Scope: quota.Client, Name: strings.TrimPrefix(key, clientTierPrefix)}
}

// WholeBox is the owner of the tier map that applies to every client.
var WholeBox = quota.Owner{Scope: quota.Appliance}

// Tiers returns the rules of a client, a team or the WholeBox, most specific first.
func (r *Router) Tiers(owner quota.Owner) setting.Current[[]Rule] {
	return r.tiers.Get(tierMapKey(owner))
}

// SetTiers replaces an owner's rules. It returns them as they will be stored.
func (r *Router) SetTiers(change *setting.Change, seen setting.Revision, owner quota.Owner, typed []Rule) ([]Rule, error) {
	rules, err := r.checkRules(typed, r.Tiers(owner).Value)
	if err != nil {
		return nil, err
	}
	if len(rules) == 0 {
		return nil, r.tiers.Delete(change, seen, tierMapKey(owner))
	}
	return rules, r.tiers.Set(change, seen, tierMapKey(owner), rules)
}

// checkRules returns the rules in clean form, so ordered that the first match is the most specific.
// One of the stored rules may lead nowhere, so that a removed model does not keep the map from being edited.
func (r *Router) checkRules(typed, stored []Rule) (rules []Rule, err error) {
	if len(typed) > maxRules {
		return nil, problem.Invalid("rules", "a tier map can have at most %d", maxRules)
	}
	clean := func(s string) string { return strings.ToLower(strings.TrimSpace(s)) }
	for i, t := range typed {
		rule := Rule{clean(t.Pattern), strings.TrimSpace(t.Model), clean(t.Thinking)}
		field := fmt.Sprintf("rules[%d].", i)
		isStored := slices.ContainsFunc(stored, func(old Rule) bool { return old.Pattern == rule.Pattern && old.Model == rule.Model })
		switch {
		case rule.Pattern == "" || len(rule.Pattern) > maxPattern || strings.ContainsFunc(rule.Pattern, unicode.IsSpace):
			return nil, problem.Invalid(field+"pattern", "must be one name of at most %d bytes, such as claude-haiku-*", maxPattern)
		case slices.ContainsFunc(rules, func(earlier Rule) bool { return earlier.Pattern == rule.Pattern }):
			return nil, problem.Invalid(field+"pattern", "%s already has a rule", rule.Pattern)
		case !isStored && !r.leadsSomewhere(rule):
			return nil, problem.Invalid(field+"model", "there is no model or alias named %q", rule.Model)
		case rule.Thinking != "" && rule.Thinking != "on" && rule.Thinking != "off":
			return nil, problem.Invalid(field+"thinking", "must be on, off or left out")
		}
		rules = append(rules, rule)
	}
	slices.SortStableFunc(rules, func(a, b Rule) int { return cmp.Compare(b.specificity(), a.specificity()) })
	return rules, nil
}

// specificity counts two for each literal character of the pattern, and takes one off for each star.
func (rule Rule) specificity() int {
	stars := strings.Count(rule.Pattern, "*")
	return 2*(len(rule.Pattern)-stars) - stars
}

// ruleFor finds the rule for a name: the client's, else its team's, else the box's, else that Claude's names go to
// the default model. A pattern may match the name with or without its window suffix. The zero Rule says that there is none.
func (r *Router) ruleFor(caller *access.Caller, name string) Rule {
	name = strings.ToLower(name)
	bare := withoutWindowSuffix(name)
	ofClient := r.Tiers(quota.Owner{Scope: quota.Client, Name: caller.Client}).Value
	ofTeam := r.Tiers(quota.Owner{Scope: quota.Team, Name: caller.Team}).Value
	for _, rules := range [...][]Rule{ofClient, ofTeam, r.Tiers(WholeBox).Value, {{Pattern: "claude-*", Model: r.Default()}}} {
		for _, rule := range rules {
			if rule.matches(name) || bare != name && rule.matches(bare) {
				return rule
			}
		}
	}
	return Rule{}
}

func (r *Router) leadsSomewhere(rule Rule) bool {
	if r.expected != nil {
		return r.expected.HasRoute(rule.Model)
	}
	if provider, ok := strings.CutSuffix(rule.Model, "/*"); ok {
		_, err := r.providers.Provider(provider)
		return err == nil
	}
	return len(r.plan(rule.Model).Targets) > 0
}
