package energy

import (
	"slices"
	"time"

	"launchpad/meter"
)

// closingDelay is how long after its end an hour may still get rows.
const closingDelay = time.Hour

func clockHour(start int64) span {
	return span{start * 1000, start*1000 + time.Hour.Milliseconds()}
}

// addExcluded adds the tokens within a span that took no measured energy: those
// of the gaps in used, and the response cache's answers. It reads rows.
func (m *Meter) addExcluded(sums tokensByModel, over span, used *hour, sign int64) error {
	gaps := used.gaps(over)
	for row, err := range m.ledger.Find(hosted(over), "cached", meter.ID{}) {
		if err != nil {
			return err
		}
		at := row.ID.Time().UnixMilli()
		if !slices.ContainsFunc(gaps, func(gap span) bool { return gap.From <= at && at < gap.To }) {
			sums.add(row.Labels[meter.Model], row.Labels[meter.Client], row.Tokens, sign)
		}
	}
	for _, gap := range gaps {
		if err := m.addTokens(sums, gap.within(over), sign); err != nil {
			return err
		}
	}
	return nil
}

// closeHours sums what is excluded from each hour that is over, so that reports
// need not read its rows, which the ledger drops in time.
func (m *Meter) closeHours() {
	m.reopenStaleHours()
	for start, h := range m.hours.records {
		over := clockHour(start)
		if h.Excluded != nil || m.read.Sub(time.UnixMilli(over.To)) < closingDelay {
			continue
		}
		used, _ := m.sum(over)
		excluded := tokensByModel{}
		if err := m.addExcluded(excluded, over, &used, 1); err != nil {
			// Reports meet the same error, and show it.
			return
		}
		m.mu.Lock()
		h.Excluded = excluded
		m.hours.changed[start] = true
		m.mu.Unlock()
	}
}

// RowChanged says that the tokens of a row admitted at a time have changed, so
// that its hour is summed again at the next Save.
func (m *Meter) RowChanged(admitted time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stale = append(m.stale, admitted)
}

func (m *Meter) reopenStaleHours() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, admitted := range m.stale {
		if h := m.hours.records[admitted.Truncate(time.Hour).Unix()]; h != nil {
			h.Excluded = nil
		}
	}
	m.stale = nil
}

// takeClosed takes away what is excluded from the closed hours within a span, and lists the rest of it.
func (m *Meter) takeClosed(sums tokensByModel, whole span) (open []span) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	var closed hour
	for start, h := range m.hours.records {
		if over := clockHour(start); h.Excluded != nil && over.within(whole) == over {
			closed.Spans = append(closed.Spans, over)
			for model, clients := range h.Excluded {
				for client, tokens := range clients {
					sums.add(model, client, tokens, -1)
				}
			}
		}
	}
	return closed.gaps(whole)
}
