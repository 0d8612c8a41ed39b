package console

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/pricing"
	"launchpad/quota"
	"launchpad/web/ui"
)

// nearlySpent is the share of a limit from which its meter warns.
const nearlySpent = 0.8

// gauge is a limit's standing, ready to draw.
type gauge struct {
	quota.Standing
	amount     decimal.Decimal // with any raise
	used, held float64         // fractions of amount, for the bar and the order only
}

func gaugeOf(s quota.Standing, now time.Time) gauge {
	if s.Dimension == quota.Concurrency {
		s.Used, s.Held = s.Held, decimal.Zero // requests in flight are all that it counts
	}
	g := gauge{Standing: s, amount: s.AmountAt(now), used: 1}
	if g.amount.IsPositive() {
		g.used, g.held = s.Used.Div(g.amount).InexactFloat64(), s.Held.Div(g.amount).InexactFloat64()
	}
	return g
}

// gauges lists the owners' limits, fullest first.
func (v *visit) gauges(owners ...quota.Owner) ([]gauge, error) {
	standings, err := v.Standings(owners...)
	gauges := make([]gauge, len(standings))
	for i, s := range standings {
		gauges[i] = gaugeOf(s, v.now)
	}
	slices.SortStableFunc(gauges, func(a, b gauge) int { return cmp.Compare(b.used, a.used) })
	return gauges, err
}

func (g gauge) tone() ui.Tone {
	switch {
	case g.used >= 1:
		return ui.Danger
	case g.used >= nearlySpent:
		return ui.Warning
	}
	return ui.Neutral
}

// figure writes a quantity of the limit. Money is rounded to cents, unless the limit itself is finer.
func (g gauge) figure(quantity decimal.Decimal) string {
	if g.Dimension == quota.Cost && g.amount.Equal(g.amount.Round(2)) {
		return pricing.Format(quantity)
	}
	return g.Dimension.Format(quantity)
}

// title is the limit in a few words: "$5.00 per day".
func (g gauge) title() string {
	amount := g.Dimension.Format(g.amount)
	switch g.Dimension {
	case quota.Concurrency:
		return amount + " at once"
	case quota.Cost:
		return amount + " per " + string(g.Window)
	}
	return ui.Plural(g.amount.IntPart(), strings.TrimSuffix(string(g.Dimension), "s")) + " per " + string(g.Window)
}

// spent says how far the limit is used up, in words that "its limit" follows.
func (g gauge) spent() string {
	if g.used >= 1 {
		return "has used up"
	}
	return "has used " + ui.Percent(g.used, 1) + " of"
}

func (g gauge) summary() string { return g.figure(g.Used) + " of " + g.title() }

// terms lists what sets the limit apart from a client's plain, blocking one.
func (g gauge) terms() (terms []string) {
	add := func(applies bool, term string) {
		if applies {
			terms = append(terms, term)
		}
	}
	add(g.Scope != quota.Client, "set on "+g.String())
	add(g.Target != quota.All, strings.Replace(string(g.Target), ":", " ", 1)+" only")
	add(g.Basis == quota.ListPrice, "at list price")
	add(g.Action == quota.Warn, "warns only")
	add(!g.amount.Equal(g.Amount), "raised for now from "+g.Dimension.Format(g.Amount))
	return terms
}
