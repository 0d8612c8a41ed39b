package gateway

import (
	"launchpad/internal/dialect"
	"launchpad/meter"
	"launchpad/pricing"
)

// bill takes the reported counts as the truth, and estimates only what never came.
// The client is then shown the same split as the ledger.
func (l *leg) bill() {
	u := l.reported
	tokens, status := pricing.Tokens{Fresh: u.Prompt - u.Cached, CacheRead: u.Cached, Output: u.Output}, meter.Computed
	if l.target.External != nil {
		tokens.Fresh, tokens.CacheWrite, tokens.CacheWrite1h = u.Fresh(), u.Written, u.Written1h
	}
	if l.row.Outcome != meter.Answered || !u.HasPrompt || !u.HasOutput {
		tokens, status = l.estimate(tokens), meter.Estimated
	}
	l.row.Class, l.row.CacheUnreported = u.Class, status == meter.Computed && !u.HasCached
	if !l.price.Priced() { // one may have been set since
		l.price = l.Book.Price(l.target.Name)
	}
	l.row.Bill(l.price, tokens, status)

	t := l.row.Tokens
	l.end.Usage = dialect.Usage{
		Prompt: t.Prompt(), Cached: t.CacheRead, Written: t.CacheWrite, Written1h: t.CacheWrite1h,
		Output: t.Output, Reasoning: min(u.Reasoning, t.Output), Class: u.Class,
		HasPrompt: true, HasCached: !l.row.CacheUnreported, HasOutput: true,
	}
	if l.row.Cache == "" {
		l.remember()
	}
}

// estimate fills in the counts that were not reported, never above the hold.
func (l *leg) estimate(reported pricing.Tokens) pricing.Tokens {
	tokens := reported
	switch {
	case !l.reported.HasPrompt:
		tokens = l.split(min(l.size.likely, l.size.bound))
	case !l.reported.HasCached:
		tokens = l.split(l.reported.Prompt)
	}
	// A count from the start of an unfinished answer says little of its output.
	stale := l.row.Outcome != meter.Answered && reported.Output < l.produced/2
	if tokens.Output = reported.Output; !l.reported.HasOutput || stale {
		tokens.Output = l.produced
		if l.maxTokens > 0 {
			tokens.Output = min(l.produced, l.maxTokens*l.choices)
		}
	}
	return tokens
}

func (l *leg) remember() {
	turn := l.previous
	if turn.Replica = l.replica; l.reported.HasPrompt {
		turn.Prompt, turn.Bytes = l.reported.Prompt, l.size.bytes
	}
	if l.size.images > 0 {
		turn.Bytes = 0 // the count is no guide to the text
	}
	if l.row.Outcome == meter.Answered {
		turn.Output = l.row.Tokens.Output / l.choices
	}
	l.conversations.Add(l.conversation, turn)
}

// compare sets a row against what the request would have cost elsewhere.
func (l *leg) compare(row *meter.Row) {
	named := func(model string) meter.NamedPrice {
		if model == l.target.Name {
			return meter.NamedPrice{Model: model, Price: l.price}
		}
		return meter.NamedPrice{Model: model, Price: l.Book.Price(model)}
	}
	eligible := make([]meter.NamedPrice, 0, 2)
	for model := range l.eligible {
		eligible = append(eligible, named(model))
	}
	row.Compare(named(l.Book.Baselines().Comparison), named(l.reference(row.Tokens)), eligible)
	if r := row.Routing; r != nil && r.Shadow && r.Chosen != "" {
		row.CompareShadow(named(r.Chosen))
	}
}
