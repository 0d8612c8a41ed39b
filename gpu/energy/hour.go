package energy

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"launchpad/engine"
)

// span is a stretch of time, in Unix milliseconds.
type span struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

func (s span) length() int64 { return max(s.To-s.From, 0) }

func (s span) within(bounds span) span { return span{max(s.From, bounds.From), min(s.To, bounds.To)} }

// use is energy drawn, and the time for which the hardware was taken up.
type use struct {
	Millijoules int64 `json:"millijoules"`
	// Millis is time of the whole machine: one card of four for a second counts as 250.
	Millis int64 `json:"millis"`
}

func (u use) plus(v use) use { return use{u.Millijoules + v.Millijoules, u.Millis + v.Millis} }

// modelUse is what one model used while it had requests, and while it had none.
type modelUse struct {
	Busy use `json:"busy,omitzero"`
	Idle use `json:"idle,omitzero"`
	// BusyMillis is how long the model was busy, however many cards it has.
	BusyMillis int64 `json:"busy_millis,omitempty"`
}

// hour sums the intervals that began in one hour, or those of any longer time.
type hour struct {
	// Spans are the times that were measured.
	Spans  []span              `json:"spans"`
	Models map[string]modelUse `json:"models,omitempty"`
	// Bases gives the model of each LoRA adapter, whose requests the ledger has under the adapter's name.
	Bases map[string]string `json:"bases,omitempty"`
	// Others is the use by processes that are no engine of ours.
	Others use `json:"others,omitzero"`
	// Vacant is the use by cards with no process.
	Vacant use `json:"vacant,omitzero"`
	// Excluded is the hour's tokens that took no measured energy; nil until the hour is closed.
	Excluded tokensByModel `json:"excluded,omitzero"`
}

// add adds the part of other that lies within bounds, taking its use as even over its spans.
func (h *hour) add(other *hour, bounds span) {
	var inside, all int64
	for _, s := range other.Spans {
		all += s.length()
		s = s.within(bounds)
		if s.length() == 0 {
			continue
		}
		inside += s.length()
		if last := len(h.Spans) - 1; last >= 0 && h.Spans[last].To == s.From {
			h.Spans[last].To = s.To
		} else {
			h.Spans = append(h.Spans, s)
		}
	}
	if inside == 0 {
		return
	}
	part := func(u use) use { return use{scale(u.Millijoules, inside, all), scale(u.Millis, inside, all)} }
	h.Others = h.Others.plus(part(other.Others))
	h.Vacant = h.Vacant.plus(part(other.Vacant))
	if h.Models == nil {
		h.Models = map[string]modelUse{}
	}
	for name, u := range other.Models {
		sum := h.Models[name]
		h.Models[name] = modelUse{sum.Busy.plus(part(u.Busy)), sum.Idle.plus(part(u.Idle)), sum.BusyMillis + scale(u.BusyMillis, inside, all)}
	}
	if h.Bases == nil {
		h.Bases = map[string]string{}
	}
	maps.Copy(h.Bases, other.Bases)
}

// basesOf maps each adapter to its model. As in routing, a model's name goes before an adapter's, and the first model before the next.
func basesOf(models []engine.Status) map[string]string {
	bases := map[string]string{}
	for _, model := range slices.Backward(models) {
		for _, adapter := range model.Adapters {
			bases[adapter] = model.Name
		}
	}
	for _, model := range models {
		delete(bases, model.Name)
	}
	return bases
}

// modelOf names the model whose engine did the work that the ledger has under a name.
func (h *hour) modelOf(name string) string { return cmp.Or(h.Bases[name], name) }

func (h *hour) total() use {
	total := h.Others.plus(h.Vacant)
	for _, u := range h.Models {
		total = total.plus(u.Busy).plus(u.Idle)
	}
	return total
}

// gaps lists what the spans leave out of bounds.
func (h *hour) gaps(bounds span) (gaps []span) {
	slices.SortFunc(h.Spans, func(a, b span) int { return cmp.Compare(a.From, b.From) })
	reached := bounds.From
	for _, s := range append(slices.Clip(h.Spans), span{bounds.To, bounds.To}) {
		if s.From > reached {
			gaps = append(gaps, span{reached, s.From})
		}
		reached = max(reached, s.To)
	}
	return gaps
}

// sum adds up what was measured within bounds. first is when the earliest of all readings was taken, if any was.
func (m *Meter) sum(bounds span) (sum hour, first time.Time) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, h := range m.hours.records {
		if start := time.UnixMilli(h.Spans[0].From); first.IsZero() || start.Before(first) {
			first = start
		}
		sum.add(h, bounds)
	}
	return sum, first
}

// Measured reports whether any energy has ever been recorded.
func (m *Meter) Measured() bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return len(m.hours.records) > 0
}
