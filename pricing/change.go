package pricing

import (
	"time"

	"launchpad/internal/store/setting"
)

// Override replaces all four of a model's rates, and returns its entry in the history.
func (b *Book) Override(change *setting.Change, seen setting.Revision, model string, rates Rates, now time.Time) (Change, error) {
	if err := b.overrides.Set(change, seen, model, override{rates, now}); err != nil {
		return Change{}, err
	}
	e := b.current.Load()
	after := e.priceWithoutOverride(e.lookup(model)).overridden(rates, now)
	return b.reprice(change, "override", model, after, now), nil
}

// Reset removes a model's override, and returns its entry in the history. That is zero if there was no override.
func (b *Book) Reset(change *setting.Change, seen setting.Revision, model string, now time.Time) (Change, error) {
	if err := b.overrides.Delete(change, seen, model); err != nil {
		return Change{}, err
	}
	if !b.overrides.Get(model).Stored() {
		return Change{}, nil
	}
	return b.reprice(change, "reset", model, b.WithoutOverride(model), now), nil
}

func (b *Book) reprice(change *setting.Change, action, model string, after Price, now time.Time) Change {
	entry := Change{At: now, By: change.Actor(), Model: model, Action: action, Before: b.Price(model).Known(), After: after.Known()}
	change.Write(entry.save)
	change.AfterCommit(b.forgetPrices)
	return entry
}

// SetBaselines chooses the models that later requests are compared with.
func (b *Book) SetBaselines(change *setting.Change, seen setting.Revision, baselines Baselines) error {
	return b.baselines.Set(change, seen, baselines)
}
