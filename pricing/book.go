package pricing

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"launchpad/internal/store"
	"launchpad/internal/store/setting"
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

var (
	overrideSettings = setting.Definition[override]{
		Table: "price_overrides",
		FirstRevision: func(o override) setting.Revision {
			return setting.Revision(strconv.FormatInt(o.Changed.UnixNano(), 36))
		},
	}
	importSettings  = setting.Definition[imported]{Table: "price_imports"}
	baselineSetting = setting.Definition[Baselines]{Table: "price_baselines"}
)

const baselineKey = "baselines"

// Book knows every model's price. A change prices the next request.
type Book struct {
	db        *store.DB
	overrides *setting.Group[override]
	imports   *setting.Group[imported]
	baselines *setting.Setting[Baselines]

	// replacing is held to replace the bookState.
	replacing sync.Mutex
	current   atomic.Pointer[bookState]
}

// bookState is what prices are worked out from between two changes, besides the overrides.
type bookState struct {
	hosted     Rates
	resolve    Resolver
	catalog    Catalog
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
	overrides, overridesErr := setting.OpenGroup(db, overrideSettings)
	imports, importsErr := setting.OpenGroup(db, importSettings)
	baselines, baselinesErr := setting.Open(db, baselineSetting, baselineKey)
	if err := errors.Join(overridesErr, importsErr, baselinesErr); err != nil {
		return nil, err
	}
	b := &Book{db: db, overrides: overrides, imports: imports, baselines: baselines}
	b.current.Store(&bookState{
		hosted:     hosted,
		resolve:    func(model string) (string, bool) { return "", !isListKey(model) },
		catalog:    b.mergeCatalog(),
		priceCache: &priceCache{},
	})
	return b, nil
}

// mergeCatalog lays the imported listings over the built-in ones.
func (b *Book) mergeCatalog() Catalog {
	catalog := maps.Clone(builtIn())
	for key, listing := range b.imports.All() {
		if listing.Value.On >= catalog[key].AsOf {
			catalog[key] = listing.Value.Listing
		}
	}
	return catalog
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
	price := b.priceWith(e, of, b.overrides.Get(model))
	if e.priceCache.size.Add(1) <= maxCachedPrices {
		e.priceCache.prices.Store(of, price)
	}
	return price
}

// PriceSetting is Price, with the revision of the model's override.
func (b *Book) PriceSetting(model string) setting.Current[Price] {
	e := b.current.Load()
	set := b.overrides.Get(model)
	return setting.Current[Price]{Value: b.priceWith(e, e.lookup(model), set), Revision: set.Revision}
}

// OverridesRevision changes whenever any override does.
func (b *Book) OverridesRevision() setting.Revision { return b.overrides.Revision() }

// WithoutOverride is the price that a model has without an override of its own.
func (b *Book) WithoutOverride(model string) Price {
	e := b.current.Load()
	return b.priceWith(e, e.lookup(model), setting.Current[override]{Revision: setting.Unset})
}

func (e *bookState) lookup(model string) lookup {
	listKey, hosted := e.resolve(model)
	return lookup{model, cmp.Or(listKey, model), hosted}
}

func (e *bookState) priceWithoutOverride(of lookup) Price {
	if of.hosted {
		return Price{Rates: e.hosted, Source: SourceDefault}
	}
	if listing, key, ok := e.findListing(of); ok {
		return listing.price(key)
	}
	return Price{Source: SourceNone}
}

// findListing prefers a listing under the provider's own name to that of its kind.
func (e *bookState) findListing(of lookup) (listing Listing, key string, found bool) {
	for _, name := range []string{of.model, of.listKey} {
		for _, catalog := range []Catalog{e.catalog, olderModels()} {
			if key, ok := catalog.find(name); ok {
				return catalog[key], key, true
			}
		}
	}
	return Listing{}, "", false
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
func (b *Book) Overridden() []string { return slices.Sorted(maps.Keys(b.overrides.All())) }

// Baselines returns the models that savings are measured against.
func (b *Book) Baselines() Baselines { return b.BaselinesSetting().Value }

// BaselinesSetting is Baselines with their revision.
func (b *Book) BaselinesSetting() setting.Current[Baselines] {
	current := b.baselines.Get()
	current.Value.Comparison = cmp.Or(current.Value.Comparison, DefaultComparison)
	return current
}

// SetResolver sets how models are told apart. resolve runs on every Price.
func (b *Book) SetResolver(resolve Resolver) {
	b.changeInMemory(func(e *bookState) { e.resolve = resolve })
}

// SetHostedDefaults replaces the rates of hosted models that have no override.
func (b *Book) SetHostedDefaults(hosted Rates) {
	b.changeInMemory(func(e *bookState) { e.hosted = hosted })
}

// changeInMemory replaces the bookState by an edited copy, which has forgotten the prices that were worked out.
func (b *Book) changeInMemory(edit func(*bookState)) {
	b.replacing.Lock()
	defer b.replacing.Unlock()
	next := *b.current.Load()
	next.priceCache = &priceCache{}
	edit(&next)
	b.current.Store(&next)
}

func (b *Book) forgetPrices() { b.changeInMemory(func(*bookState) {}) }
