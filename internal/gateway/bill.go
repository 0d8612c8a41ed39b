package gateway

import (
	"time"

	"launchpad/internal/dialect"
	"launchpad/meter"
	"launchpad/pricing"
)

// price puts an attempt's tokens and their cost on a row. The model's counts are
// the truth, within what the request could have used. Only what never came is estimated.
func (g *Gateway) price(row *meter.Row, a *attempt) {
	q, p := a.quote, &a.progress
	tokens, status := usedTokens(q, p, row.Outcome == meter.Answered)
	row.Class = p.usage.Class
	row.CacheUnreported = status == meter.Computed && !p.usage.HasCached
	price := q.price
	if !price.Priced() {
		price = g.book.Price(q.model) // One may have been set since.
	}
	if p.usage.Searches > 0 && row.Cache == "" {
		row.Searches = q.billedSearches(p.usage.Searches)
		row.SearchPrice = g.searchPrice(q)
	}
	row.Bill(price, tokens, status)
	row.Clamped = p.cut

	held := q.bounds(p.generated)
	if held.contain(tokens) {
		return
	}
	// A count past the bounds can be true. It stands if it is credible, and the hold can be raised to it.
	if q.credible(held).contain(tokens) && (a.hold == nil || g.enforcer.Extend(a.hold, row, time.Now())) {
		return
	}
	row.Bill(price, held.clamp(tokens), status)
	row.Clamped = true
}

// usedTokens is the usage that the model reported, with estimates for the counts that it did not.
func usedTokens(q *quote, p *progress, answered bool) (pricing.Tokens, meter.Status) {
	u := p.usage
	tokens := pricing.Tokens{Fresh: u.Prompt - u.Cached, CacheRead: u.Cached, Output: u.Output}
	if q.upstream.Terms().Invoiced { // Only a provider charges for writing its cache.
		tokens.Fresh = u.Fresh()
		tokens.CacheWrite = u.Written
		tokens.CacheWrite1h = u.Written1h
	}
	finished := answered && !p.cut
	if finished && u.HasPrompt && u.HasOutput {
		return tokens, meter.Computed
	}

	switch {
	case !u.HasPrompt:
		tokens = q.splitPrompt(min(q.size.Likely, q.size.Bound))
	case !u.HasCached:
		tokens = q.splitPrompt(u.Prompt)
	}
	tokens.Output = u.Output
	// The running count of an unfinished answer may be from its start, or for only one of its choices.
	stale := !finished && u.Output < max(p.generated/2, p.leastOutput)
	if !u.HasOutput || stale || p.cut {
		tokens.Output = p.generated
		if q.maxTokens > 0 {
			tokens.Output = min(p.generated, q.maxTokens*q.choices)
		}
	}
	return tokens, meter.Estimated
}

// shownUsage is a priced row's usage for the client, who sees the same split as the ledger.
func shownUsage(row *meter.Row, reported dialect.Usage) dialect.Usage {
	t := row.Tokens
	return dialect.Usage{
		Prompt: t.Prompt(), Cached: t.CacheRead, Written: t.CacheWrite, Written1h: t.CacheWrite1h,
		Output: t.Output, Reasoning: min(reported.Reasoning, t.Output), Class: reported.Class,
		HasPrompt: true, HasCached: !row.CacheUnreported, HasOutput: true,
	}
}
