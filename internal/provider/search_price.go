package provider

import (
	"github.com/shopspring/decimal"

	"launchpad/internal/base/problem"
	"launchpad/pricing"
)

// anthropicSearchPrice is Anthropic's list price of $10 for a thousand searches.
var anthropicSearchPrice = decimal.New(1, -2)

// PricePerSearch is what the provider charges for one web search, in dollars.
func (p Provider) PricePerSearch() decimal.Decimal {
	if p.SearchPrice != nil {
		return *p.SearchPrice
	}
	if p.Kind == Anthropic {
		return anthropicSearchPrice
	}
	return decimal.Zero
}

// Searches reports whether a provider of this kind searches the web.
func (k Kind) Searches() bool { return k == SearXNG || k == Anthropic }

// cleanSearchPrice returns nil for a blank, which stands for the kind's default.
func cleanSearchPrice(typed string, kind Kind) (*decimal.Decimal, error) {
	if trim(typed) == "" {
		return nil, nil
	}
	if !kind.Searches() {
		return nil, problem.Invalid("search_price", "is only for a provider of the kind searxng or anthropic")
	}
	price, err := pricing.ParseAmount("search_price", typed)
	return &price, err
}
