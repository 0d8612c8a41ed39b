// Package route decides which models may serve a request, and in which order.
package route

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"launchpad/engine"
	"launchpad/internal/access"
	"launchpad/internal/dialect"
	"launchpad/internal/provider"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
)

// Router resolves the names that clients ask for.
type Router struct {
	fleet        *engine.Fleet
	providers    *provider.Registry
	defaultModel atomic.Pointer[string]
	tiers        *setting.Group[[]Rule]
	aliases      *setting.Group[Alias]
	auto         *setting.Setting[Auto]
	// expected is set only in a router from Expecting.
	expected *Expected
	vision   *setting.Setting[Vision]
}

// Open returns a router with the stored settings.
func Open(db *store.DB, fleet *engine.Fleet, providers *provider.Registry) (*Router, error) {
	tiers, tiersErr := setting.OpenGroup(db, tierMaps)
	aliases, aliasesErr := setting.OpenGroup(db, aliasSettings)
	auto, autoErr := setting.Open(db, autoSetting, AutoName)
	vision, visionErr := setting.Open(db, visionSetting, "model")
	if err := errors.Join(tiersErr, aliasesErr, autoErr, visionErr); err != nil {
		return nil, err
	}
	r := &Router{fleet: fleet, providers: providers, tiers: tiers, aliases: aliases, auto: auto, vision: vision}
	r.SetDefault("")
	return r, nil
}

// SetDefault names the model that serves Claude's names.
func (r *Router) SetDefault(model string) { r.defaultModel.Store(&model) }

// Default returns the default model's name.
func (r *Router) Default() string { return *r.defaultModel.Load() }

// Target is one model: hosted here, or a provider's.
type Target struct {
	Name string
	// Hosted has another name if the target is one of its adapters.
	Hosted   *engine.Model
	External *provider.Model
	// Denied is a *dialect.Error that says why the caller may not use it.
	Denied error
}

// Provider is the provider's name, or "" for a hosted model.
func (t Target) Provider() string {
	if t.External == nil {
		return ""
	}
	return t.External.Provider()
}

// Plan is where a request may go.
type Plan struct {
	// Targets are in the order in which to try them. At least one is not denied.
	Targets  []Target
	Fallback Fallback
	// Thinking is "on" or "off" to overrule the client, or else "".
	Thinking string
	// Named is the model that the client chose, by its name or through the tier map; "" for an alias of several.
	Named string
	// Auto says that automatic routing is to decide, or in shadow to record what it would.
	Auto bool
}

// First is the first target that the caller may use.
func (p *Plan) First() Target { return p.Targets[slices.IndexFunc(p.Targets, allowed)] }

func allowed(t Target) bool { return t.Denied == nil }

// Resolve finds what serves the name that a caller asked for. Its error is a *dialect.Error.
func (r *Router) Resolve(caller *access.Caller, name string) (Plan, error) {
	bare := withoutWindowSuffix(name)
	plan := r.plan(bare)
	var rule Rule
	if len(plan.Targets) == 0 {
		rule = r.ruleFor(caller, name)
		plan = r.plan(rule.modelFor(bare))
		plan.Thinking = rule.Thinking
	}
	if len(plan.Targets) == 0 {
		return plan, &dialect.Error{Status: http.StatusNotFound, Code: dialect.CodeModelNotFound,
			Message: r.whyNotFound(bare, rule) + "; " + r.choices(caller)}
	}
	r.authorize(caller, plan.Targets)
	if !slices.ContainsFunc(plan.Targets, func(t Target) bool { return t.Name == plan.Named && allowed(t) }) {
		plan.Named = ""
	}
	if !slices.ContainsFunc(plan.Targets, allowed) {
		return plan, &dialect.Error{Status: http.StatusForbidden, Message: plan.Targets[0].Denied.Error() + "; " + r.choices(caller)}
	}
	return plan, nil
}

func (r *Router) plan(name string) Plan {
	plan := r.named(name)
	if len(plan.Targets) == 0 && strings.EqualFold(name, AutoName) {
		return r.autoPlan()
	}
	return plan
}

// named reads a name as an alias, or else as a model. An alias may have a model's name, to give that model fallbacks.
func (r *Router) named(name string) (plan Plan) {
	stored := r.aliases.Get(name)
	alias := stored.Value
	if !stored.Stored() {
		alias.Models = []string{name}
	}
	plan.Fallback = alias.Fallback
	for _, model := range alias.Models {
		if target, ok := r.Target(model); ok {
			plan.Targets = append(plan.Targets, target)
			if model == name || len(alias.Models) == 1 {
				plan.Named = model
			}
		}
	}
	return plan
}

// Target finds a model by its own name, whoever asks.
func (r *Router) Target(name string) (Target, bool) {
	if model, ok := r.fleet.Model(name); ok {
		return Target{Name: name, Hosted: model}, true
	}
	if model, ok := r.providers.Model(name); ok {
		return Target{Name: model.Name(), External: model}, true
	}
	if base, ok := r.fleet.BaseOf(name); ok {
		return Target{Name: name, Hosted: base}, true
	}
	return Target{}, false
}

// authorize judges each model for itself, so that no alias leads where the caller may not go.
func (r *Router) authorize(caller *access.Caller, targets []Target) {
	for i, t := range targets {
		targets[i].Denied = r.denial(caller, t)
	}
}

func (r *Router) denial(caller *access.Caller, t Target) error {
	var why string
	switch {
	case t.External != nil && !caller.MayReach(t.Provider()):
		why = fmt.Sprintf("client %q may not send requests to provider %q", caller.Client, t.Provider())
	case t.External != nil && r.providers.Stopped():
		why = "an administrator has stopped all requests to providers"
	case !caller.MayUse(t.Name):
		why = fmt.Sprintf("client %q may not use model %q", caller.Client, t.Name)
	default:
		return nil
	}
	return &dialect.Error{Status: http.StatusForbidden, Message: why}
}

// Offer is a name that a caller can ask for.
type Offer struct {
	Name string
	Plan
}

// Offers lists the hosted models, the aliases, AutoName and the given further names that a caller may use, the default first.
func (r *Router) Offers(caller *access.Caller, further ...string) (offers []Offer) {
	names := []string{r.Default()}
	for _, model := range r.fleet.Models() {
		names = append(names, model.Name())
		names = append(names, model.Adapters()...)
	}
	for _, alias := range r.Aliases() {
		names = append(names, alias.Value.Name)
	}
	if r.Auto().Modes.Routing != Off {
		names = append(names, AutoName)
	}
	listed := map[string]bool{}
	for _, name := range append(names, further...) {
		plan := r.plan(name)
		r.authorize(caller, plan.Targets)
		if !listed[name] && slices.ContainsFunc(plan.Targets, allowed) {
			offers = append(offers, Offer{name, plan})
			listed[name] = true
		}
	}
	return offers
}

func (r *Router) choices(caller *access.Caller) string {
	var names []string
	for _, offer := range r.Offers(caller) {
		names = append(names, offer.Name)
	}
	return "this key can use " + cmp.Or(strings.Join(names, ", "), "no model yet")
}

// PriceKey says how the price book knows a model. An adapter is known by its base model.
func (r *Router) PriceKey(model string) (listKey string, hosted bool) {
	target, ok := r.Target(model)
	if target.External != nil {
		return target.External.ListKey(), false
	}
	if ok {
		return target.Hosted.Name(), true
	}
	return model, false
}
