package gateway

import (
	"cmp"

	"launchpad/meter"
	"launchpad/pricing"
)

// compare sets a priced row against what the request would have cost on other models, which is what savings are made of.
func (g *Gateway) compare(row *meter.Row, r *request, q *quote) {
	priced := func(model string) meter.NamedPrice {
		if model == q.model && q.price.Priced() {
			return meter.NamedPrice{Model: model, Price: q.price}
		}
		return meter.NamedPrice{Model: model, Price: g.book.Price(model)}
	}
	// The floor is taken over the models that the request could have gone to.
	eligible := make([]meter.NamedPrice, 0, 2)
	for _, target := range r.plan.Targets {
		if target.Denied == nil {
			eligible = append(eligible, priced(target.Name))
		}
	}
	if r.routing != nil {
		for _, candidate := range r.routing.record.Candidates {
			if candidate.Eligible {
				eligible = append(eligible, priced(candidate.Model))
			}
		}
	}
	row.Compare(priced(g.book.Baselines().Comparison), priced(g.referenceModel(r, row.Tokens)), eligible)
	if routing := row.Routing; routing != nil && routing.Shadow && routing.Chosen != "" {
		row.CompareShadow(priced(routing.Chosen))
	}
}

// referenceModel is the model that the request's savings are measured against.
func (g *Gateway) referenceModel(r *request, used pricing.Tokens) string {
	if model := cmp.Or(r.plan.Named, g.book.Baselines().Reference); model != "" {
		return model
	}
	return cmp.Or(g.router.Strongest(g.book, used), r.plan.First().Name)
}
