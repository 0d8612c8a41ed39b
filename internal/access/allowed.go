package access

import (
	"slices"

	"launchpad/quota"
)

// Allowed is what a client may use, by its own settings and its policies together.
type Allowed struct {
	Models []string `json:"models" doc:"The only models that it may use. Empty allows all, unless no_models is set."`
	// NoModels tells a list that came out empty from no list.
	NoModels  bool     `json:"no_models,omitempty" doc:"Set if the client's own list has no model that its policy allows."`
	Providers []string `json:"providers" doc:"The providers that its requests may be sent to."`
}

// Allowed works out what a client may use. Its own list of models narrows that
// of its policy, and its own providers add to those of its policies.
func (d *Directory) Allowed(client ClientSettings) Allowed {
	teamPolicy, boxPolicy := d.policiesOver(client.Team)
	allowed := Allowed{Models: client.Models, Providers: sortedSet(slices.Concat(client.Providers, teamPolicy.Providers, boxPolicy.Providers))}
	policyModels := teamPolicy.Models
	if len(policyModels) == 0 {
		policyModels = boxPolicy.Models
	}
	switch {
	case len(policyModels) == 0:
	case len(client.Models) == 0:
		allowed.Models = policyModels
	default:
		allowed.Models = intersect(client.Models, policyModels)
		allowed.NoModels = len(allowed.Models) == 0
	}
	return allowed
}

// MayUse reports whether requests may be sent to the named model.
func (a Allowed) MayUse(model string) bool {
	return !a.NoModels && (len(a.Models) == 0 || slices.Contains(a.Models, model))
}

// MayReach reports whether requests may be sent to the named provider.
func (a Allowed) MayReach(provider string) bool { return slices.Contains(a.Providers, provider) }

// Reaches reports whether any request could count against a target.
func (a Allowed) Reaches(target quota.Target) bool {
	if provider, named := target.Provider(); named {
		return a.MayReach(provider)
	}
	if model, named := target.Model(); named {
		return a.MayUse(model)
	}
	return target != quota.Egress || len(a.Providers) > 0
}
