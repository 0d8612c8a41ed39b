package manifest

import (
	"strings"

	"launchpad/internal/route"
	"launchpad/quota"
)

// Kind is a kind of thing that a setting can name.
type Kind string

// The kinds.
const (
	KindModel    Kind = "model"
	KindProvider Kind = "provider"
	KindTeam     Kind = "team"
	KindClient   Kind = "client"
	// KindRoute is what a rule of a tier map leads to.
	KindRoute Kind = "model or alias"
)

// Reference is one setting's mention of another.
type Reference struct {
	// Path is where the mention stands.
	Path string
	Kind Kind
	Name string
}

type references []Reference

// References lists every mention of a model, an alias, a provider, a team or a client.
func (m *Manifest) References() []Reference {
	var r references
	if m.DefaultModel != nil && *m.DefaultModel != "" {
		r.add("default_model", KindModel, *m.DefaultModel)
	}
	for _, alias := range m.Aliases {
		r.add(Path("aliases", alias.Name)+".models", KindModel, alias.Models...)
	}
	r.addTierMap("tier_map", m.TierMap)
	if m.AutoRouting != nil {
		r.addAutoRouting(m.AutoRouting)
	}
	if m.Policy != nil {
		r.addPolicy("policy", *m.Policy)
	}
	if m.DefaultPolicy != nil {
		r.addPolicy("default_policy", Policy{Models: m.DefaultPolicy.Models, Limits: m.DefaultPolicy.Limits})
	}
	for _, team := range m.Teams {
		path := Path("teams", team.Name)
		r.addLimits(path, team.Limits)
		r.addPolicy(path+".policy", team.Policy)
		r.addTierMap(path+".tier_map", team.TierMap)
	}
	for _, client := range m.Clients {
		path := Path("clients", client.Name)
		if strings.TrimSpace(client.Team) != "" {
			r.add(path+".team", KindTeam, client.Team)
		}
		r.addPolicy(path, Policy{Models: client.Models, Providers: client.Providers, Limits: client.Limits})
		r.addTierMap(path+".tier_map", client.TierMap)
	}
	for _, owner := range m.Limits {
		r.addLimits(owner.Path(), owner.Limits)
	}
	return r
}

// Path names the entry in an error.
func (o OwnerLimits) Path() string { return Path("limits", ownerID(o)) }

func (r *references) add(path string, kind Kind, names ...string) {
	for _, name := range names {
		*r = append(*r, Reference{Path: path, Kind: kind, Name: strings.TrimSpace(name)})
	}
}

func (r *references) addPolicy(path string, policy Policy) {
	r.add(path+".models", KindModel, policy.Models...)
	r.add(path+".providers", KindProvider, policy.Providers...)
	r.addLimits(path, policy.Limits)
}

func (r *references) addLimits(path string, limits []quota.TypedLimit) {
	for _, limit := range limits {
		target, _ := quota.ParseTarget(limit.Target) // A bad one names nothing, and is refused with its limit.
		if model, named := target.Model(); named {
			r.add(path+".limits", KindModel, model)
		}
		if provider, named := target.Provider(); named {
			r.add(path+".limits", KindProvider, provider)
		}
	}
}

func (r *references) addTierMap(path string, rules []route.Rule) {
	for _, rule := range rules {
		r.add(path, KindRoute, rule.Model)
	}
}

func (r *references) addAutoRouting(auto *route.Auto) {
	for _, rating := range auto.Ratings {
		r.add("auto_routing.models", KindModel, rating.Model)
	}
	if auto.Classifier.Model != "" {
		r.add("auto_routing.classifier", KindModel, auto.Classifier.Model)
	}
	for _, rule := range auto.Rules {
		if rule.Client != "" {
			r.add("auto_routing.rules", KindClient, rule.Client)
		}
	}
}
