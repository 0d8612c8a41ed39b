package console

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/store/setting"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/quota"
	"launchpad/web/ui"
)

// gauge is a limit's status, ready to draw.
type gauge struct {
	quota.LimitStatus
	// revision is that of all the owner's limits. It is set only for administrators.
	revision setting.Revision
	// amount includes any raise.
	amount decimal.Decimal
	// used and held are fractions of amount. They set only the bar and the order.
	used, held float64
}

func gaugeOf(s quota.LimitStatus, now time.Time) gauge {
	if s.Dimension == quota.Concurrency {
		// A concurrency limit counts only the requests in flight.
		s.Used = s.Held
		s.Held = decimal.Zero
	}
	g := gauge{LimitStatus: s, amount: s.AmountAt(now)}
	g.used = quota.Share(s.Used, g.amount)
	g.held = quota.Share(s.Held, g.amount)
	return g
}

// gaugesOf puts the most urgent first.
func gaugesOf(statuses []quota.LimitStatus, now time.Time) []gauge {
	// Pointers are quicker to sort.
	unsorted := make([]*gauge, len(statuses))
	for i, s := range statuses {
		unsorted[i] = new(gaugeOf(s, now))
	}
	slices.SortStableFunc(unsorted, mostUrgentFirst)
	gauges := make([]gauge, len(unsorted))
	for i, g := range unsorted {
		gauges[i] = *g
	}
	return gauges
}

// gauges lists the owners' limits, the most urgent first.
func (v *visit) gauges(owners ...quota.Owner) ([]gauge, error) {
	revisions, err := v.service.LimitRevisions(v.who, owners...)
	if err != nil {
		return nil, err
	}
	statuses, err := v.service.Statuses(v.who, owners...)
	gauges := gaugesOf(statuses, v.now)
	for i := range gauges {
		gauges[i].revision = revisions[gauges[i].Owner.ID()]
	}
	return gauges, err
}

// mostUrgentFirst orders gauges by their states, and then the fullest first. nil, for no limit, comes last.
func mostUrgentFirst(a, b *gauge) int {
	var none gauge
	a = cmp.Or(a, &none)
	b = cmp.Or(b, &none)
	return cmp.Or(cmp.Compare(b.State.Urgency(), a.State.Urgency()), cmp.Compare(b.used, a.used))
}

func (g gauge) paces() bool { return g.Window == "" || g.Window == meter.Minute }

func (g gauge) tone() ui.Tone {
	switch g.State {
	case quota.StateReached:
		return ui.Danger
	case quota.StateWarning:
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

func (g gauge) title() string { return limitTitle(g.Limit, g.amount) }

// limitTitle is a limit in a few words: "$5.00 per day".
func limitTitle(l quota.Limit, amount decimal.Decimal) string {
	switch l.Dimension {
	case quota.Concurrency:
		return l.Dimension.Format(amount) + " at once"
	case quota.Cost:
		return l.Dimension.Format(amount) + " per " + string(l.Window)
	}
	return ui.Plural(amount.IntPart(), strings.TrimSuffix(string(l.Dimension), "s")) + " per " + string(l.Window)
}

func limitTitles(limits []quota.Limit) string {
	titles := make([]string, len(limits))
	for i, l := range limits {
		titles[i] = limitTitle(l, l.Amount)
	}
	return cmp.Or(strings.Join(titles, ", "), "No limits")
}

func (g gauge) summary() string { return g.figure(g.Used) + " of " + g.title() }

// limitTerms lists what sets a limit apart from a plain, blocking one.
func limitTerms(l quota.Limit) (terms []string) {
	if l.Target != quota.All {
		terms = append(terms, strings.Replace(string(l.Target), ":", " ", 1)+" only")
	}
	if l.Basis == quota.ListPrice {
		terms = append(terms, "at list price")
	}
	if l.Action == quota.Warn {
		terms = append(terms, "warns only")
	}
	if l.Inherited() {
		terms = append(terms, "from the "+string(l.From)+"’s policy")
	}
	return terms
}
