package pricing

import (
	"slices"
	"strings"

	"launchpad/internal/store/setting"
)

// priceWith is a model's price, given its own override. If that is not stored, a provider's model
// takes the override of another spelling of its name, or else that of the model it is a version of.
func (b *Book) priceWith(e *bookState, of lookup, own setting.Current[override]) Price {
	price := e.priceWithoutOverride(of)
	if own.Stored() {
		return price.overridden(own.Value.Rates, own.Value.Changed)
	}
	if of.hosted {
		// An adapter has the price of its base model, until it is given its own.
		if base := b.overrides.Get(of.listKey); of.listKey != of.model && base.Stored() {
			price = price.overridden(base.Value.Rates, base.Value.Changed)
			price.OverrideOf = of.listKey
		}
		return price
	}
	others := slices.DeleteFunc(b.Overridden(), func(name string) bool { return name == of.model })
	for _, spelling := range spellings(of.model) {
		i := slices.IndexFunc(others, func(name string) bool { return spellings(name)[1] == spelling })
		if i < 0 {
			continue
		}
		if inherited := b.overrides.Get(others[i]); inherited.Stored() {
			price = price.overridden(inherited.Value.Rates, inherited.Value.Changed)
			price.OverrideOf = others[i]
			return price
		}
	}
	return price
}

// OverrideName is the name under which a model's override is kept: that of an
// override which differs from it only in case, or else the model's own.
func (b *Book) OverrideName(model string) string {
	if other := b.Price(model).OverrideOf; strings.EqualFold(other, model) {
		return other
	}
	return model
}
