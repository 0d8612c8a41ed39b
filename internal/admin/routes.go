package admin

import (
	"slices"

	"launchpad/internal/route"
)

// RouteList is where the names that clients ask for lead, and what keeps any from working.
type RouteList struct {
	Routes []route.Route `json:"routes"`
	// DefaultShadow and AutoShadow are "" unless something stands in the way.
	DefaultShadow string `json:"default_shadowed_by,omitempty" doc:"The pattern of a rule that takes all of Claude's names from the default model."`
	AutoShadow    string `json:"auto_shadowed,omitempty" doc:"Why requests for auto never reach automatic routing."`
}

// Routes lists every alias and rule, with what is wrong with it. A lead gets only the rules of their teams' tier maps.
func (s *Service) Routes(who Principal) (RouteList, error) {
	routes, err := visible(who, s.router.Routes(), func(r route.Route) string { return s.teamOfOwner(r.Owner()) })
	if err != nil {
		return RouteList{}, err
	}
	list := RouteList{Routes: routes, DefaultShadow: s.router.ShadowOfDefault(), AutoShadow: s.router.ShadowOfAuto()}
	rules := s.router.Auto().Rules
	for i, r := range list.Routes {
		at := slices.IndexFunc(rules, func(rule route.TierRule) bool { return rule.Name == r.Name })
		if r.Kind != route.TierRuleRoute || at < 0 || rules[at].Client == "" {
			continue
		}
		if _, err := s.directory.Client(rules[at].Client); err != nil {
			list.Routes[i].Inactive = true
			list.Routes[i].Problem = "never applies, since its client has been deleted"
		}
	}
	return list, nil
}
