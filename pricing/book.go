package pricing

import (
	"fmt"
	"sync"
	"time"

	"launchpad/internal/store"
)

// Source says where a model's rates came from.
type Source string

// The sources, strongest first.
const (
	SourceOverride Source = "override"
	SourceDefault  Source = "default"
)

// Price is the rates in force for one model.
type Price struct {
	Rates
	Source  Source    `json:"source"`
	Changed time.Time `json:"changed_at,omitzero"` // when the override was set
}

const overrides store.Table[Price] = "price_overrides"

// Book knows every model's price. A change prices the next request.
type Book struct {
	db *store.DB

	writing   sync.Mutex // orders changes, and is held across the disk write so that mu need not be
	mu        sync.RWMutex
	hosted    Rates
	overrides map[string]Price
}

// OpenBook loads the overrides. hosted prices a hosted model that has none.
func OpenBook(db *store.DB, hosted Rates) (*Book, error) {
	stored, err := overrides.Load(db)
	if err != nil {
		return nil, fmt.Errorf("load prices: %w", err)
	}
	return &Book{db: db, hosted: hosted, overrides: stored}, nil
}

// Price returns the price of a hosted model.
func (b *Book) Price(model string) Price {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if price, ok := b.overrides[model]; ok {
		return price
	}
	return Price{Rates: b.hosted, Source: SourceDefault}
}

// SetHostedDefaults replaces the rates of hosted models that have no override.
func (b *Book) SetHostedDefaults(hosted Rates) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hosted = hosted
}

// Override replaces all of a model's rates.
func (b *Book) Override(model string, rates Rates, now time.Time) error {
	price := Price{rates, SourceOverride, now}
	return b.change(
		func(tx *store.Tx) error { return overrides.Put(tx, model, price) },
		func() { b.overrides[model] = price })
}

// Reset removes a model's override.
func (b *Book) Reset(model string) error {
	return b.change(
		func(tx *store.Tx) error { return overrides.Delete(tx, model) },
		func() { delete(b.overrides, model) })
}

func (b *Book) change(save func(*store.Tx) error, apply func()) error {
	b.writing.Lock()
	defer b.writing.Unlock()
	if err := b.db.Update(save); err != nil {
		return fmt.Errorf("save price: %w", err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	apply()
	return nil
}
