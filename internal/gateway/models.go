package gateway

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"launchpad/engine"
	"launchpad/internal/dialect"
	"launchpad/internal/provider"
	"launchpad/internal/route"
	"launchpad/meter"
	"launchpad/quota"
)

// Models lists what the caller can use now. It leaves out a model that has failed, or whose own budget is spent.
func (g *Gateway) Models(in Incoming) []dialect.Model {
	now := time.Now()
	labels := g.tags.labels(in.Caller, in.Header, now)
	usable := func(target route.Target) bool { return g.usable(labels, target, now) }
	var models []dialect.Model
	for _, offer := range g.router.Offers(in.Caller, g.ProviderModels()...) {
		if slices.ContainsFunc(offer.Targets, usable) {
			models = append(models, g.describe(in, offer.Name, offer.First()))
		}
	}
	g.markFamilies(in.Caller, models)
	return models
}

// Model describes the model that would serve a name.
func (g *Gateway) Model(in Incoming, name string) (dialect.Model, error) {
	plan, err := g.router.Resolve(in.Caller, name)
	if err != nil {
		return dialect.Model{}, err
	}
	return g.describe(in, plan.First().Name, plan.First()), nil
}

// ProviderModels names the models that each provider was given, or else those that the price list has for it.
func (g *Gateway) ProviderModels() (names []string) {
	for _, p := range g.providers.Providers() {
		if len(p.Models) == 0 && p.Kind != provider.Compatible {
			p.Models = g.book.Listed(string(p.Kind))
		}
		for _, id := range p.Models {
			names = append(names, p.Name+"/"+id)
		}
	}
	return names
}

// usable reports whether a model is listed. When a limit on all traffic is spent
// the list stays whole, since an empty one would hide the reason.
func (g *Gateway) usable(labels meter.Labels, target route.Target, now time.Time) bool {
	if target.Denied != nil || g.upstreams.For(target).Status().State == engine.StateFailed {
		return false
	}
	price := g.book.Price(target.Name)
	claim := quota.Claim{Labels: withModel(labels, target), Rates: price.Rates, Unpriced: !price.Priced(), Output: 1}
	refusal, refused := errors.AsType[*quota.Refusal](g.enforcer.Check(claim.Least(), now))
	return !refused || refusal.RetryAfter > 0 || refusal.Target == quota.All && price.Priced()
}

func (g *Gateway) describe(in Incoming, name string, target route.Target) dialect.Model {
	status := g.upstreams.For(target).Status()
	model := dialect.Model{ID: name, Created: status.Since, Window: status.Window}
	if target.Hosted != nil {
		hosted := target.Hosted.Status()
		model.Task = hosted.Task
		model.FillsMiddle = hosted.Infill != ""
	}
	_, model.WebSearch = g.providers.SearchService(in.Caller.MayReach)
	model.NativeSearch = target.External != nil && target.External.Kind().Searches()
	if price := g.book.Price(target.Name); price.Priced() {
		model.Pricing, _ = json.Marshal(price.Rates) // Rates are plain data.
	}
	return model
}
