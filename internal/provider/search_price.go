package provider

import "github.com/shopspring/decimal"

// anthropicSearchPrice is Anthropic's list price of $10 for a thousand searches.
var anthropicSearchPrice = decimal.New(1, -2)

// PricePerSearch is what the provider charges for one web search, in dollars.
func (p Provider) PricePerSearch() decimal.Decimal {
	if p.Kind == Anthropic {
		return anthropicSearchPrice
	}
	return decimal.Zero
}
