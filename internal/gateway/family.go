package gateway

import (
	"slices"
	"strings"

	"launchpad/internal/access"
	"launchpad/internal/dialect"
	"launchpad/internal/provider"
	"launchpad/internal/route"
)

// claudeFamilies are those that a model can be listed under. The first is for a model that none of Claude's names reaches.
var claudeFamilies = []string{"sonnet", "opus", "haiku"}

// markFamilies lists each model that can chat under a family of Claude's, since Claude Desktop hides any other.
// A model is the default of the first family whose name the tier map sends to it.
func (g *Gateway) markFamilies(caller *access.Caller, models []dialect.Model) {
	for _, family := range claudeFamilies {
		names := route.AgentDefaults[provider.Anthropic]
		name := names[slices.IndexFunc(names, func(name string) bool { return strings.Contains(name, family) })]
		plan, err := g.router.Resolve(caller, name)
		if err != nil {
			continue
		}
		reached := plan.First().Name
		if i := slices.IndexFunc(models, func(m dialect.Model) bool { return m.ID == reached }); i >= 0 && needsFamily(models[i]) {
			models[i].Family = family
			models[i].FamilyDefault = true
		}
	}
	for i := range models {
		if needsFamily(models[i]) {
			models[i].Family = claudeFamilies[0]
		}
	}
}

func needsFamily(m dialect.Model) bool {
	return m.Family == "" && m.Task == "" && !strings.Contains(m.ID, "claude-")
}
