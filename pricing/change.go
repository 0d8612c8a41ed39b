package pricing

import (
	"fmt"
	"time"

	"launchpad/internal/store"
)

// Override replaces all four of a model's rates.
func (b *Book) Override(model string, rates Rates, now time.Time) error {
	return b.change(func(tx *store.Tx) error { return overrideTable.Put(tx, model, override{rates, now}) })
}

// Reset removes a model's override.
func (b *Book) Reset(model string) error {
	return b.change(func(tx *store.Tx) error { return overrideTable.Delete(tx, model) })
}

// SetBaselines chooses the models that later requests are compared with.
func (b *Book) SetBaselines(baselines Baselines) error {
	return b.change(func(tx *store.Tx) error { return baselineTable.Put(tx, baselineKey, baselines) })
}

func (b *Book) change(save func(*store.Tx) error) error {
	b.writing.Lock()
	defer b.writing.Unlock()
	next := b.copyState()
	err := b.db.Update(func(tx *store.Tx) error {
		if err := save(tx); err != nil {
			return err
		}
		return next.load(tx)
	})
	if err != nil {
		return fmt.Errorf("save prices: %w", err)
	}
	b.current.Store(next)
	return nil
}
