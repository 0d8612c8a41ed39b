package energy

import (
	"time"

	"launchpad/meter"
	"launchpad/pricing"
)

// maxClientTokens is beyond any real use. It keeps a wild row from overflowing the weights that costs are split by.
const maxClientTokens = 1 << 48

// tokensByModel is keyed by model, and then by client.
type tokensByModel map[string]map[string]pricing.Tokens

func (s tokensByModel) add(model, client string, t pricing.Tokens, sign int64) {
	if s[model] == nil {
		s[model] = map[string]pricing.Tokens{}
	}
	s[model][client] = s[model][client].Add(pricing.Tokens{Fresh: sign * t.Fresh, CacheRead: sign * t.CacheRead, Output: sign * t.Output})
}

func hosted(s span) meter.Filter {
	return meter.Filter{From: time.UnixMilli(s.From), To: time.UnixMilli(s.To), Where: map[meter.Dimension]string{meter.Provider: ""}}
}

// wholeHours is the part of the asked span that lies in the hours which have readings.
func (b *bill) wholeHours() span {
	return b.asked.within(span{b.From.Truncate(time.Hour).UnixMilli(), b.To.Truncate(time.Hour).Add(time.Hour).UnixMilli()})
}

// tokens sums what engines served while energy was measured. The ledger has whole
// hours summed already, so this takes the gaps and the response cache's answers
// away from those. They go first, so a row that is committed meanwhile is never only taken away.
func (m *Meter) tokens(b *bill) (tokensByModel, error) {
	whole := b.wholeHours()
	sums := tokensByModel{}
	for _, open := range m.takeClosed(sums, whole) {
		if err := m.addExcluded(sums, open, &b.used, -1); err != nil {
			return nil, err
		}
	}
	if err := m.addTokens(sums, whole, 1); err != nil {
		return nil, err
	}
	// A closed hour goes on excluding a voided row until the next Save.
	served := tokensByModel{}
	for name, clients := range sums {
		for client, tokens := range clients {
			served.add(b.used.modelOf(name), client, tokens.Clamp(0, maxClientTokens), 1)
		}
	}
	return served, nil
}

func (m *Meter) addTokens(sums tokensByModel, over span, sign int64) error {
	if over.length() == 0 {
		return nil
	}
	return m.ledger.Scan(hosted(over), []meter.Dimension{meter.Model, meter.Client}, func(labels *meter.Labels, t *meter.Totals) {
		sums.add(labels[meter.Model], labels[meter.Client], t.Tokens, sign)
	})
}
