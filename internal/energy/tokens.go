package energy

import (
	"slices"
	"time"

	"launchpad/meter"
	"launchpad/pricing"
)

// served is tokens by model, and then by client.
type served map[string]map[string]pricing.Tokens

func (s served) add(labels *meter.Labels, t pricing.Tokens, sign int64) {
	model, client := labels[meter.Model], labels[meter.Client]
	if s[model] == nil {
		s[model] = map[string]pricing.Tokens{}
	}
	s[model][client] = s[model][client].Add(pricing.Tokens{Fresh: sign * t.Fresh, CacheRead: sign * t.CacheRead, Output: sign * t.Output})
}

func hosted(s span) meter.Filter {
	return meter.Filter{From: time.UnixMilli(s.From), To: time.UnixMilli(s.To), Where: map[meter.Dimension]string{meter.Provider: ""}}
}

// tokens sums what engines served while energy was measured. The ledger has whole
// hours summed already, so this takes the gaps and the response cache's answers
// away from those. They go first, so a row that lands meanwhile is never only taken away.
func (m *Meter) tokens(b *bill) (served, error) {
	whole := b.asked.within(span{b.From.Truncate(time.Hour).UnixMilli(), b.To.Truncate(time.Hour).Add(time.Hour).UnixMilli()})
	sums, gaps := served{}, b.used.gaps(whole)
	for row, err := range m.ledger.Find(hosted(whole), "cached", meter.ID{}) {
		if err != nil {
			return nil, err
		}
		at := row.ID.Time().UnixMilli()
		if !slices.ContainsFunc(gaps, func(gap span) bool { return gap.From <= at && at < gap.To }) {
			sums.add(&row.Labels, row.Tokens, -1)
		}
	}
	scan := func(s span, sign int64) error {
		return m.ledger.Scan(hosted(s), []meter.Dimension{meter.Model, meter.Client}, func(labels *meter.Labels, t *meter.Totals) {
			sums.add(labels, t.Tokens, sign)
		})
	}
	for _, gap := range gaps {
		if err := scan(gap.within(whole), -1); err != nil {
			return nil, err
		}
	}
	return sums, scan(whole, 1)
}
