package gateway

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"launchpad/engine"
	"launchpad/internal/dialect"
	"launchpad/internal/provider"
	"launchpad/internal/route"
	"launchpad/meter"
	"launchpad/quota"
)

// listModels lists what the caller can use now: not a model that has failed, or whose own budget is spent.
func (g *Gateway) listModels(c *gin.Context, in Incoming) error {
	now := time.Now()
	labels := g.tags.labels(in.Caller, in.Header, now)
	var models []dialect.Model
	for _, offer := range g.Router.Offers(in.Caller, g.ProviderModels()...) {
		if slices.ContainsFunc(offer.Targets, func(t route.Target) bool { return g.usable(labels, t, now) }) {
			models = append(models, g.describe(offer.Name, offer.First()))
		}
	}
	writeJSON(c.Writer, http.StatusOK, dialect.AppendModels(nil, models))
	return nil
}

// ProviderModels names the models that each provider was given, or else those that the price list has for it.
func (g *Gateway) ProviderModels() (names []string) {
	for _, p := range g.Providers.Providers() {
		if len(p.Models) == 0 && p.Kind != provider.Compatible {
			p.Models = g.Book.Listed(string(p.Kind))
		}
		for _, id := range p.Models {
			names = append(names, p.Name+"/"+id)
		}
	}
	return names
}

// usable leaves the list whole when a limit on everything is spent: an empty one would hide the reason.
func (g *Gateway) usable(labels meter.Labels, target route.Target, now time.Time) bool {
	if target.Denied != nil || target.Hosted != nil && target.Hosted.Status().State == engine.StateFailed {
		return false
	}
	price := g.Book.Price(target.Name)
	claim := quota.Claim{Labels: labelled(labels, target), Rates: price.Rates, Unpriced: !price.Priced(), Output: 1}
	refusal, refused := errors.AsType[*quota.Refusal](g.Enforcer.Check(claim.Least(), now))
	return !refused || refusal.RetryAfter > 0 || refusal.Target == quota.All && price.Priced()
}

func (g *Gateway) describe(name string, target route.Target) dialect.Model {
	if target.Hosted == nil {
		return dialect.Model{ID: name, Window: g.Book.Price(target.Name).ContextTokens}
	}
	status := target.Hosted.Status()
	return dialect.Model{ID: name, Created: status.Since, Window: status.ContextTokens}
}

// showModel describes the model that would serve a name.
func (g *Gateway) showModel(c *gin.Context, in Incoming) error {
	name := strings.TrimPrefix(c.Param("name"), "/")
	if name == "" {
		return g.listModels(c, in)
	}
	plan, err := g.Router.Resolve(in.Caller, name)
	if err == nil {
		writeJSON(c.Writer, http.StatusOK, dialect.AppendModel(nil, g.describe(plan.First().Name, plan.First())))
	}
	return err
}
