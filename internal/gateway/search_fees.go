package gateway

import (
	"github.com/shopspring/decimal"

	"launchpad/meter"
)

// tokensPerSearch is what is held for the pages that one of a provider's own searches adds to the prompt.
const tokensPerSearch = 10_000

// promptBound is the most prompt tokens to hold. A provider that searches reads the prompt again after each search.
func (q *quote) promptBound() int64 {
	const mostSearches = 1 << 20 // This keeps the product from overflowing.
	return q.size.Bound + min(q.fit.Searches, mostSearches)*(q.size.Bound+tokensPerSearch)
}

func (g *Gateway) searchPrice(q *quote) decimal.Decimal {
	settings, _ := g.providers.Provider(q.labels[meter.Provider]) // An engine, or a provider that is gone, charges nothing.
	return settings.PricePerSearch()
}

// billedSearches is how many of the searches that a provider reported are believed.
func (q *quote) billedSearches(reported int64) int64 {
	const mostUnbounded = 1000
	if q.fit.Unbounded != "" {
		return min(reported, mostUnbounded)
	}
	return min(reported, q.fit.Searches)
}
