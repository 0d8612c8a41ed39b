package pricing

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/configs"
	"launchpad/internal/base/problem"
	"launchpad/internal/base/sheet"
	"launchpad/internal/store/setting"
)

// The bounds on a price file.
const (
	MaxFileBytes = 32 << 20
	maxListings  = 5000
	maxTiers     = 32
)

const fileField = "file"

var (
	builtIn = embeddedCatalog(configs.Prices)
	// olderModels are priced when they are asked for, but are not offered to anyone.
	olderModels = embeddedCatalog(configs.OlderPrices)
)

func embeddedCatalog(text []byte) func() Catalog {
	return sync.OnceValue(func() Catalog {
		file, err := parseCSV(text)
		if err != nil {
			panic("the built-in prices: " + err.Error())
		}
		return file.Catalog
	})
}

// File is what a price file holds.
type File struct {
	Catalog Catalog
	// Skipped is the entries of LiteLLM's file that were left out.
	Skipped []Skipped
	// IgnoredColumns is the headings of a CSV file that mean nothing here.
	IgnoredColumns []string
}

// ReadFile reads our CSV or LiteLLM's price JSON. A listing that has no date gets now's.
// endpoints names the compatible endpoints, whose entries in LiteLLM's file are wanted too.
func ReadFile(data []byte, now time.Time, endpoints ...string) (file File, err error) {
	if len(data) > MaxFileBytes {
		return File{}, problem.Invalid(fileField, "is over the limit of %d MB", MaxFileBytes>>20)
	}
	text := sheet.Text(data)
	today := now.Format(time.DateOnly)
	switch start := bytes.TrimSpace(text); {
	case len(start) == 0:
		return File{}, problem.Invalid(fileField, "is empty")
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return File{}, problem.Invalid(fileField, "is a workbook or an archive; save it as CSV")
	case start[0] == '{':
		file.Catalog, file.Skipped, err = parseLiteLLM(text, today, endpoints)
	default:
		file, err = parseCSV(text)
	}
	for key, listing := range file.Catalog {
		listing.AsOf = cmp.Or(listing.AsOf, today)
		file.Catalog[key] = listing
	}
	return file, err
}

// A builder gathers listings from their tiers, which may come in any order.
type builder map[string]Listing

func (b builder) add(key string, t Tier, about Listing) error {
	listing := b[key]
	i := slices.IndexFunc(listing.Tiers, t.sameScope)
	switch {
	case i >= 0 && listing.Tiers[i].Equal(t.Rates):
		return nil
	case i >= 0:
		return fmt.Errorf("%s is listed twice, with different rates", key)
	case len(listing.Tiers) == maxTiers:
		return fmt.Errorf("%s has more than %d tiers", key, maxTiers)
	case t.Class == "" && t.Above == 0:
		about.Tiers = listing.Tiers
		listing = about
	}
	listing.Tiers = append(listing.Tiers, t)
	b[key] = listing
	if len(b) > maxListings {
		return errors.New("the file has more than 5,000 models")
	}
	return nil
}

func (b builder) catalog() (Catalog, error) {
	if len(b) == 0 {
		return nil, problem.Invalid(fileField, "has no prices of Anthropic, OpenAI or Gemini, or of a provider by name")
	}
	for _, key := range slices.Sorted(maps.Keys(b)) {
		listing := b[key]
		slices.SortFunc(listing.Tiers, Tier.compareScope)
		base := listing.Tiers[0]
		if base.Class != "" || base.Above != 0 {
			return nil, problem.Invalid(fileField, "%s has no base rates: a row with no service_class and no above_prompt_tokens", key)
		}
		listing.Rates = base.Rates
		listing.Tiers = listing.Tiers[1:]
		b[key] = listing
	}
	return Catalog(b), nil
}

// Revision is how an import would change one list price.
type Revision struct {
	Model   string   `json:"model"`
	Before  *Listing `json:"before,omitempty" doc:"Left out for a new model."`
	After   Listing  `json:"after"`
	Warning string   `json:"warning,omitempty"`
}

// Revisions lists what importing newer would change, in order. A model that newer leaves out keeps its price.
func (b *Book) Revisions(newer Catalog) []Revision {
	state := b.current.Load()
	revisions := []Revision{}
	for _, key := range slices.Sorted(maps.Keys(newer)) {
		r := Revision{Model: key, After: newer[key]}
		// A model with no listing of its own may have been priced by another's.
		if before, pricedBy, ok := state.findListing(state.lookup(key)); ok {
			r.Before = &before
			r.After = r.After.completedFrom(before)
			r.After.ContextTokens = cmp.Or(r.After.ContextTokens, before.ContextTokens)
			r.After.MaxOutput = cmp.Or(r.After.MaxOutput, before.MaxOutput)
			if pricedBy == key && before.same(r.After) {
				continue
			}
		}
		r.Warning = r.warning()
		if r.Warning == "" && b.Price(key).Source == SourceOverride {
			r.Warning = "its override is charged instead, until that is reset"
		}
		revisions = append(revisions, r)
	}
	return revisions
}

func (l Listing) same(m Listing) bool {
	sameTier := func(t, u Tier) bool { return t.sameScope(u) && t.Equal(u.Rates) }
	return l.Equal(m.Rates) && slices.EqualFunc(l.Tiers, m.Tiers, sameTier) && l.ContextTokens == m.ContextTokens && l.MaxOutput == m.MaxOutput
}

// warning catches a rate in the wrong unit, which would make requests free or lock everyone out.
func (r Revision) warning() string {
	for _, rate := range []decimal.Decimal{r.After.Input, r.After.Output} {
		if rate.IsPositive() && rate.LessThan(decimal.New(1, -3)) || rate.GreaterThan(decimal.New(2, 3)) {
			return fmt.Sprintf("%s per million tokens is unusual; check the unit", Exact(rate))
		}
	}
	if r.Before != nil && len(r.After.Tiers) < len(r.Before.Tiers) {
		return "it has fewer long-context or service tiers than before"
	}
	return ""
}

// imported is a listing from a file. It stands until a build brings one that is newer than the import.
type imported struct {
	Listing
	On string `json:"imported_on"`
}

// Import makes the revisions, and keeps them as history.
func (b *Book) Import(change *setting.Change, revisions []Revision, now time.Time) error {
	for _, r := range revisions {
		if err := b.imports.Set(change, setting.Any, r.Model, imported{r.After, now.Format(time.DateOnly)}); err != nil {
			return err
		}
		entry := Change{At: now, By: change.Actor(), Model: r.Model, Action: "import", After: &r.After.Rates}
		if r.Before != nil {
			entry.Before = &r.Before.Rates
		}
		change.Write(entry.save)
	}
	change.AfterCommit(func() { b.changeInMemory(func(e *bookState) { e.catalog = b.mergeCatalog() }) })
	return nil
}
