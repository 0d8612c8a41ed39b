package route

import (
	"slices"
	"strings"

	"launchpad/internal/provider"
)

// Expected is the names that will exist once a change is in force.
type Expected struct {
	// Hosted has the hosted models and their adapters.
	Hosted    []string
	Providers []provider.Provider
	Aliases   []string
}

// Expected returns the names that exist now.
func (r *Router) Expected() Expected {
	now := Expected{Providers: r.providers.Providers()}
	for _, model := range r.fleet.Models() {
		now.Hosted = append(now.Hosted, model.Name())
		now.Hosted = append(now.Hosted, model.Adapters()...)
	}
	for _, alias := range r.Aliases() {
		now.Aliases = append(now.Aliases, alias.Value.Name)
	}
	return now
}

// Expecting returns a router that checks settings against names which the same
// change will bring. It shares r's stored settings, and must resolve no request.
func (r *Router) Expecting(expected Expected) *Router {
	return &Router{tiers: r.tiers, aliases: r.aliases, auto: r.auto, expected: &expected}
}

// HasProvider reports whether a provider will exist.
func (e Expected) HasProvider(name string) bool {
	return slices.ContainsFunc(e.Providers, func(p provider.Provider) bool { return p.Name == provider.Fold(name) })
}

// HasModel reports whether a name will be that of a hosted model, or of a provider's.
func (e Expected) HasModel(name string) bool {
	providerName, id, _ := strings.Cut(name, "/")
	offersIt := func(p provider.Provider) bool { return p.Name == providerName && p.Offers(id) }
	return slices.Contains(e.Hosted, name) || slices.ContainsFunc(e.Providers, offersIt)
}

// HasRoute reports whether a rule of a tier map can lead to a name.
func (e Expected) HasRoute(name string) bool {
	if providerName, ok := strings.CutSuffix(name, "/*"); ok {
		return e.HasProvider(providerName)
	}
	return e.HasModel(name) || slices.Contains(e.Aliases, name) || strings.EqualFold(name, AutoName)
}

// hasModel reports whether a setting may name a model.
func (r *Router) hasModel(name string) bool {
	if r.expected != nil {
		return r.expected.HasModel(name)
	}
	_, found := r.Target(name)
	return found
}

// hasHostedModel is hasModel for the models on this box.
func (r *Router) hasHostedModel(name string) bool {
	if r.expected != nil {
		return slices.Contains(r.expected.Hosted, name)
	}
	target, _ := r.Target(name)
	return target.Hosted != nil
}

// DefaultAuto is the settings of automatic routing until an administrator changes them.
func DefaultAuto() Auto { return autoSetting.Default }

// Replace lists the edits that put all of wanted in place of the settings of automatic routing.
func Replace(wanted Auto) []Edit {
	edits := []Edit{func(_ *Router, a *Auto) error {
		a.Ratings = slices.DeleteFunc(a.Ratings, func(old Rating) bool { return !wanted.rates(old.Model) })
		return nil
	}}
	for _, rating := range wanted.Ratings {
		edits = append(edits, Rate(rating))
	}
	return append(edits,
		SetRules(func([]TierRule) []TierRule { return wanted.Rules }),
		SetDefaultTier(wanted.DefaultTier),
		SetClassifier(wanted.Classifier),
		SetMode(Routing, wanted.Modes.Routing, true),
		SetMode(Rules, wanted.Modes.Rules, true),
		SetMode(Classifier, wanted.Modes.Classifier, true),
	)
}
