package meter

import (
	"launchpad/pricing"
)

// NamedPrice is a model and its price, which may be unpriced.
type NamedPrice struct {
	Model string
	Price pricing.Price
}

// Compare records what the request would have cost on the comparison model, on
// the reference and on the cheapest eligible model. Call it after Price, with
// Removed set. A Superseded row needs none, unless it is a Part of the answer.
func (r *Row) Compare(comparison, reference NamedPrice, eligible []NamedPrice) {
	if r.Superseded && !r.Part {
		return
	}
	r.compareOnBox(comparison)
	r.compareReference(reference)
	r.Floor = Counterfactual{}
	if r.Cache != "" {
		return
	}
	for _, model := range eligible {
		r.lowerFloor(model)
	}
}

func (r *Row) compareOnBox(comparison NamedPrice) {
	if r.Labels[Place] == External {
		r.Comparison = Counterfactual{}
		return
	}
	r.Comparison = Counterfactual{Model: comparison.Model}
	if rates, priced := r.ratesOn(comparison, r.Tokens.Prompt()); priced {
		r.Comparison.Cost = new(rates.Cost(r.Tokens))
	}
}

func (r *Row) compareReference(reference NamedPrice) {
	asSent := r.Tokens
	asSent.Fresh += r.Removed
	r.Reference = Counterfactual{Model: reference.Model}
	if rates, priced := r.ratesOn(reference, asSent.Prompt()); priced {
		r.Reference.Cost = new(r.withSearchFees(rates.List(asSent)))
		r.Compression = pricing.Charge(r.Removed, rates.Input)
	}
}

func (r *Row) lowerFloor(model NamedPrice) {
	rates, priced := r.ratesOn(model, r.Tokens.Prompt())
	if !priced {
		return
	}
	list := r.withSearchFees(rates.List(r.Tokens))
	if r.Floor.Cost == nil || list.LessThan(*r.Floor.Cost) {
		r.Floor = Counterfactual{model.Model, &list}
	}
}

// ratesOn is what a model charges for a prompt. The row's own model charges
// the row's rates, so that a request is never cheaper or dearer than itself.
func (r *Row) ratesOn(model NamedPrice, prompt int64) (rates pricing.Rates, priced bool) {
	switch {
	case model.Model != r.Labels[Model]:
		return model.Price.At(prompt, ""), model.Price.Priced()
	case r.Cache == "" && prompt == r.Tokens.Prompt():
		return r.Rates, !r.Unpriced
	}
	return model.Price.At(prompt, r.Class), model.Price.Priced()
}
