package quota

import (
	"fmt"
	"slices"
	"time"

	"launchpad/meter"
)

// tallyLife is how long a tally is kept current after it was last read.
const tallyLife = time.Minute

// A tally is what every owner of one scope has used in one period. The ledger
// cannot sum one owner without passing all the others, so it is read once for a
// whole run of new limits.
type tally struct {
	start, end time.Time
	read       time.Time
	parts      map[Owner][]part // by key
}

type tallyKind struct {
	scope  Scope
	window meter.Window
}

// part is an owner's usage of one model.
type part struct {
	model, provider string
	used            meter.Totals
}

func (t *tally) add(scope Scope, labels *meter.Labels, used *meter.Totals) {
	owner, model, provider := scope.owner(labels), labels[meter.Model], labels[meter.Provider]
	parts := t.parts[owner]
	if i := slices.IndexFunc(parts, func(p part) bool { return p.model == model && p.provider == provider }); i >= 0 {
		parts[i].used.Add(used)
	} else {
		t.parts[owner] = append(parts, part{model, provider, *used})
	}
}

func (t *tally) covers(at time.Time) bool { return !at.Before(t.start) && at.Before(t.end) }

func (k *Enforcer) tallyLocked(kind tallyKind, now time.Time) (*tally, error) {
	if t := k.tallies[kind]; t != nil && t.covers(now) {
		t.read = now
		return t, nil
	}
	t := &tally{read: now, parts: map[Owner][]part{}}
	t.start, t.end = kind.window.Period(now, k.zone)
	by := []meter.Dimension{meter.Model, meter.Provider}
	if label, named := kind.scope.label(); named {
		by = append(by, label)
	}
	err := k.ledger.Scan(meter.Filter{From: t.start, To: t.end}, by, func(labels *meter.Labels, used *meter.Totals) { t.add(kind.scope, labels, used) })
	if err != nil {
		return nil, fmt.Errorf("count usage: %w", err)
	}
	k.tallies[kind] = t
	return t, nil
}

// updateTalliesLocked adds a settled request to the tallies that are still wanted, and drops the others.
func (k *Enforcer) updateTalliesLocked(h *Hold, used *meter.Totals, now time.Time) {
	for kind, t := range k.tallies {
		if now.Sub(t.read).Abs() > tallyLife {
			delete(k.tallies, kind)
		} else if t.covers(h.At) {
			t.add(kind.scope, &h.claim.Labels, used)
		}
	}
}
