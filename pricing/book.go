package pricing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"launchpad/internal/store"
)

// DefaultComparison is the comparison model until the operator picks one.
const DefaultComparison = "anthropic/claude-opus-5"

// Baselines are the models that savings are measured against.
type Baselines struct {
	// Comparison is the model that on-box savings are measured against.
	Comparison string `json:"comparison_model"`
	// Reference is the model that optimization savings are measured against, or "" to choose it automatically.
	Reference string `json:"reference_model"`
}

// Resolver says what a model is: hosted, or a provider's, with its list key if it has one.
type Resolver func(model string) (listKey string, hosted bool)

type override struct {
	Rates
	Changed time.Time `json:"changed_at"`
}

const (
	overrideTable store.Table[override]  = "price_overrides"
	importedTable store.Table[imported]  = "price_imports"
	baselineTable store.Table[Baselines] = "price_baselines"
	baselineKey                          = "baselines"
)

// Book knows every model's price. A change prices the next request.
type Book struct {
	db *store.DB
	// writing admits one change at a time.
	writing sync.Mutex
	current atomic.Pointer[bookState]
}

// bookState is all that the book knows between two changes. A change replaces it whole.
type bookState struct {
	hosted     Rates
	resolve    Resolver
	overrides  map[string]override
	catalog    Catalog
	baselines  Baselines
	priceCache *priceCache
}

// priceCache keeps the prices that were worked out. Clients choose model names, so it is bounded.
type priceCache struct {
	// prices maps a lookup to its Price.
	prices sync.Map
	size   atomic.Int64
}

type lookup struct {
	model, listKey string
	hosted         bool
}

const maxCachedPrices = 4096

// OpenBook loads the book. hosted prices a hosted model that has no override.
// Until SetResolver, every model is hosted but those that have a list key for a name.
func OpenBook(db *store.DB, hosted Rates) (*Book, error) {
	e := &bookState{hosted: hosted, priceCache: &priceCache{}, resolve: func(model string) (string, bool) { return "", !isListKey(model) }}
	if err := db.View(e.load); err != nil {
		return nil, fmt.Errorf("load prices: %w", err)
	}
	b := &Book{db: db}
	b.current.Store(e)
	return b, nil
}

func (e *bookState) load(tx *store.Tx) (err error) {
	if e.overrides, err = overrideTable.All(tx); err != nil {
		return err
	}
	if e.baselines, _, err = baselineTable.Get(tx, baselineKey); err != nil {
		return err
	}
	e.baselines.Comparison = cmp.Or(e.baselines.Comparison, DefaultComparison)
	imports, err := importedTable.All(tx)
	e.catalog = maps.Clone(builtIn())
	for key, listing := range imports {
		if listing.On >= e.catalog[key].AsOf {
			e.catalog[key] = listing.Listing
		}
	}
	return err
}

func isListKey(model string) bool {
	vendor, _, ok := strings.Cut(model, "/")
	return ok && slices.Contains(Vendors, strings.ToLower(vendor))
}

// Price returns the price of a hosted model, of a provider's ("PROVIDER/ID"),
// or of a list key, whose provider need not be set up.
func (b *Book) Price(model string) Price {
	e := b.current.Load()
	of := e.lookup(model)
	if price, ok := e.priceCache.prices.Load(of); ok {
		return price.(Price)
	}
	price := e.priceWithoutOverride(of)
	if set, ok := e.overrides[model]; ok {
		price = price.overridden(set.Rates, set.Changed)
	}
	if e.priceCache.size.Add(1) <= maxCachedPrices {
		e.priceCache.prices.Store(of, price)
	}
	return price
}

// WithoutOverride is the price that a model has without its override.
func (b *Book) WithoutOverride(model string) Price {
	e := b.current.Load()
	return e.priceWithoutOverride(e.lookup(model))
}

func (e *bookState) lookup(model string) lookup {
	listKey, hosted := e.resolve(model)
	return lookup{model, cmp.Or(listKey, model), hosted}
}

func (e *bookState) priceWithoutOverride(of lookup) Price {
	if of.hosted {
		return Price{Rates: e.hosted, Source: SourceDefault}
	}
	if key, ok := e.catalog.find(of.listKey); ok {
		return e.catalog[key].price(key)
	}
	return Price{Source: SourceNone}
}

// Catalog returns the list prices in force. The caller must not change them.
func (b *Book) Catalog() Catalog { return b.current.Load().catalog }

// Listed returns the ids of a vendor's models that have a list price, in order.
func (b *Book) Listed(vendor string) (ids []string) {
	for key := range b.Catalog() {
		if id, ok := strings.CutPrefix(key, vendor+"/"); ok {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// Overridden returns the models that have an override, in order.
func (b *Book) Overridden() []string { return slices.Sorted(maps.Keys(b.current.Load().overrides)) }

// Baselines returns the models that savings are measured against.
func (b *Book) Baselines() Baselines { return b.current.Load().baselines }

// SetResolver sets how models are told apart. resolve runs on every Price.
func (b *Book) SetResolver(resolve Resolver) {
	b.changeInMemory(func(e *bookState) { e.resolve = resolve })
}

// SetHostedDefaults replaces the rates of hosted models that have no override.
func (b *Book) SetHostedDefaults(hosted Rates) {
	b.changeInMemory(func(e *bookState) { e.hosted = hosted })
}

func (b *Book) changeInMemory(apply func(*bookState)) {
	b.writing.Lock()
	defer b.writing.Unlock()
	next := b.copyState()
	apply(next)
	b.current.Store(next)
}

func (b *Book) copyState() *bookState {
	next := *b.current.Load()
	next.priceCache = &priceCache{}
	return &next
}
