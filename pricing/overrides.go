package pricing

import "github.com/shopspring/decimal"

// OverrideOf returns the rates of a model's own override, if it has one.
func (b *Book) OverrideOf(model string) (rates Rates, found bool) {
	current := b.overrides.Get(model)
	return current.Value.Rates, current.Stored()
}

// Typed is the inverse of TypedRates.Parse.
func (r Rates) Typed() TypedRates {
	optional := func(rate *decimal.Decimal) string {
		if rate == nil {
			return ""
		}
		return rate.String()
	}
	return TypedRates{Input: r.Input.String(), CacheRead: optional(r.CacheRead), CacheWrite: optional(r.CacheWrite), Output: r.Output.String()}
}
