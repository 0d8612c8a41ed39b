package route

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"launchpad/internal/access"
	"launchpad/quota"
)

// RouteKind is a kind of setting that says where requests go.
type RouteKind string

// The kinds of route.
const (
	AliasRoute      RouteKind = "alias"
	TierMapRoute    RouteKind = "tier_map_rule"
	RatingRoute     RouteKind = "quality_tier"
	ClassifierRoute RouteKind = "classifier"
	TierRuleRoute   RouteKind = "routing_rule"
)

// Route is one setting that says where requests go, and whether it works.
type Route struct {
	Kind RouteKind `json:"kind" enum:"alias,tier_map_rule,quality_tier,classifier,routing_rule"`
	// Team or Client is whose tier map the rule is in. Both are "" for the box's.
	Team    string   `json:"team,omitempty"`
	Client  string   `json:"client,omitempty"`
	Name    string   `json:"name" doc:"The alias, the pattern, the model or the rule."`
	Models  []string `json:"models,omitempty" doc:"What it leads to."`
	Missing []string `json:"missing,omitempty" doc:"Those of its models that no longer exist."`
	Dead    bool     `json:"dead,omitempty" doc:"Its requests are refused, since it leads to no model at all."`
	// Inactive is true if no request takes the route, because it is shadowed or switched off.
	Inactive bool   `json:"inactive,omitempty"`
	Problem  string `json:"problem,omitempty" doc:"Why it does not do all that it says, as the rest of a sentence about it."`
}

// Owner is whose route it is: a client's, a team's, or the WholeBox's.
func (r Route) Owner() quota.Owner {
	switch {
	case r.Team != "":
		return quota.Owner{Scope: quota.Team, Name: r.Team}
	case r.Client != "":
		return quota.Owner{Scope: quota.Client, Name: r.Client}
	}
	return WholeBox
}

// Title names the route at the start of a sentence.
func (r Route) Title() string {
	switch {
	case r.Kind == AliasRoute:
		return "The alias " + r.Name
	case r.Kind == RatingRoute:
		return "The quality tier of " + r.Name
	case r.Kind == ClassifierRoute:
		return "The classifier"
	case r.Kind == TierRuleRoute:
		return "The routing rule " + r.Name
	case r.Team != "":
		return fmt.Sprintf("The rule for %s in the tier map of team %s", r.Name, r.Team)
	case r.Client != "":
		return fmt.Sprintf("The rule for %s in the tier map of %s", r.Name, r.Client)
	}
	return "The tier map’s rule for " + r.Name
}

// Routes lists the aliases, the rules of every tier map, and automatic routing's models and rules.
func (r *Router) Routes() []Route {
	routes := []Route{}
	for _, alias := range r.Aliases() {
		routes = append(routes, r.aliasRoute(alias.Value))
	}
	tierMaps := r.tiers.All()
	for _, key := range slices.Sorted(maps.Keys(tierMaps)) {
		rules := tierMaps[key].Value
		for i, rule := range rules {
			routes = append(routes, r.tierMapRoute(tierOwner(key), rule, rules[:i]))
		}
	}
	return append(routes, r.autoRoutes()...)
}

// missing returns those of some models that do not exist.
func (r *Router) missing(models ...string) []string {
	return slices.DeleteFunc(slices.Clone(models), func(model string) bool {
		_, exists := r.Target(model)
		return exists
	})
}

func (r *Router) aliasRoute(alias Alias) Route {
	route := Route{Kind: AliasRoute, Name: alias.Name, Models: alias.Models, Missing: r.missing(alias.Models...)}
	gone := strings.Join(route.Missing, ", ")
	switch {
	case len(route.Missing) == 0:
	case len(route.Missing) < len(alias.Models):
		route.Problem = "skips what no longer exists: " + gone
	case r.ruleFor(&access.Caller{}, alias.Name).Model != "":
		route.Problem = "leads only to what no longer exists, so the tier map decides in its place: " + gone
	default:
		route.Dead = true
		route.Problem = "leads only to what no longer exists, so its requests are refused: " + gone
	}
	return route
}

func (r *Router) tierMapRoute(owner quota.Owner, rule Rule, earlier []Rule) Route {
	route := Route{Kind: TierMapRoute, Name: rule.Pattern, Models: []string{rule.Model}}
	if owner.Scope == quota.Team {
		route.Team = owner.Name
	} else {
		route.Client = owner.Name
	}
	if !r.leadsSomewhere(rule) {
		route.Missing = route.Models
	}
	switch shadow := r.shadowOfRule(rule, earlier); {
	case shadow != "":
		route.Inactive = true
		route.Problem = "never applies, since " + shadow
	case len(route.Missing) > 0:
		route.Dead = true
		route.Problem = fmt.Sprintf("leads to %s, which %s, so its requests are refused", rule.Model, r.whyNowhere(rule.Model))
	}
	return route
}

// whyNowhere says what is wrong with a name that leads to no model.
func (r *Router) whyNowhere(name string) string {
	if r.aliases.Get(name).Stored() || strings.EqualFold(name, AutoName) {
		return "has no model left"
	}
	return "no longer exists"
}

func (r *Router) autoRoutes() (routes []Route) {
	auto := r.Auto()
	isOff := auto.Modes.Routing == Off
	noneLeft := auto.Modes.Routing == On && len(r.Rated()) == 0
	for _, rating := range auto.Ratings {
		route := Route{Kind: RatingRoute, Name: rating.Model, Models: []string{rating.Model}, Missing: r.missing(rating.Model), Inactive: isOff, Dead: noneLeft}
		if noneLeft {
			route.Problem = "is for a model that no longer exists, and no other has one, so requests for “auto” are refused"
		} else if len(route.Missing) > 0 {
			route.Problem = "is for a model that no longer exists"
		}
		routes = append(routes, route)
	}
	if model := auto.Classifier.Model; model != "" {
		route := Route{Kind: ClassifierRoute, Name: model, Models: []string{model}, Missing: r.missing(model), Inactive: isOff || auto.Modes.Classifier == Off}
		if len(route.Missing) > 0 {
			route.Problem = fmt.Sprintf("is %s, which no longer exists, so the default tier applies", model)
		}
		routes = append(routes, route)
	}
	for i, rule := range auto.Rules {
		route := Route{Kind: TierRuleRoute, Name: rule.Name, Inactive: isOff || auto.Modes.Rules == Off}
		if at := slices.IndexFunc(auto.Rules[:i], rule.isCoveredBy); at >= 0 {
			route.Inactive = true
			route.Problem = fmt.Sprintf("never applies, since the rule %s comes first and matches all its requests", auto.Rules[at].Name)
		}
		routes = append(routes, route)
	}
	return routes
}

// whyNotFound tells a client why a name leads to no model. rule is the tier map's for the name, if it has one.
func (r *Router) whyNotFound(name string, rule Rule) string {
	const advice = "an administrator must give it another"
	switch alias := r.aliases.Get(name); {
	case alias.Stored():
		return fmt.Sprintf("%.100q is an alias of %s, which no longer exists; %s", name, strings.Join(alias.Value.Models, ", "), advice)
	case rule.Model != "" && !r.leadsSomewhere(rule):
		return fmt.Sprintf("the tier map sends %.100q to %q, which %s; %s", name, rule.Model, r.whyNowhere(rule.Model), advice)
	case rule.Model != "":
		return fmt.Sprintf("the tier map sends %.100q to %.200q, which that provider does not offer here", name, rule.modelFor(name))
	}
	if strings.HasPrefix(strings.ToLower(name), "gpt-") {
		return fmt.Sprintf("there is no model %.100q here; an administrator can send gpt-* to one, in the tier map", name)
	}
	return fmt.Sprintf("there is no model %.100q here", name)
}
