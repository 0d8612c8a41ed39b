package pricing

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sergi/go-diff/diffmatchpatch"

	"launchpad/internal/base/problem"
	"launchpad/internal/base/sheet"
)

// The columns that make a row a price bracket.
const (
	classColumn = "service_class"
	aboveColumn = "above_prompt_tokens"
)

var (
	requiredColumns = []string{"model", Fresh.RateName(), Output.RateName()}
	knownColumns    = append([]string{
		CacheRead.RateName(), CacheWrite.RateName(), CacheWrite1h.RateName(),
		classColumn, aboveColumn, "context_tokens", "max_output_tokens", "as_of", "source_url",
	}, requiredColumns...)

	// aboutRates matches a heading whose figures a reader would expect to be charged.
	aboutRates = regexp.MustCompile(`cache|per_million`)
)

// findTable returns the table whose header has the most of a price file's columns, or nil.
func findTable(text []byte) *sheet.Table {
	return sheet.Find(text, func(cells []string) (score int) {
		for _, name := range sheet.Names(cells) {
			if slices.Contains(knownColumns, name) {
				score++
			}
		}
		return score
	})
}

// checkHeader refuses a header that lacks a required column or misspells any. It returns the headings that are not used.
func checkHeader(table *sheet.Table) (ignored []string, err error) {
	var header []string
	if table != nil {
		header = sheet.Names(table.Header)
	}
	for i, name := range header {
		if name == "" || slices.Contains(knownColumns, name) {
			continue
		}
		heading := strings.TrimSpace(table.Header[i])
		meant, isClose := nearestColumn(name)
		if !slices.Contains(header, meant) && (isClose || aboutRates.MatchString(name)) {
			return nil, problem.Invalid(fileField, "has a column %.60q, which would be ignored; call it %s if that is meant, or remove it", heading, meant)
		}
		ignored = append(ignored, heading)
	}
	if slices.ContainsFunc(requiredColumns, func(name string) bool { return !slices.Contains(header, name) }) {
		return nil, problem.Invalid(fileField, "has no header row with the columns %s", strings.Join(requiredColumns, ", "))
	}
	return ignored, nil
}

// nearestColumn returns the column that takes the fewest edits to make of a name, and whether those are few enough for a slip.
func nearestColumn(name string) (nearest string, isClose bool) {
	const longestCompared = 60
	name = name[:min(len(name), longestCompared)]
	differ := diffmatchpatch.New()
	edits := func(column string) int { return differ.DiffLevenshtein(differ.DiffMain(name, column, false)) }
	nearest = slices.MinFunc(knownColumns, func(a, b string) int { return edits(a) - edits(b) })
	return nearest, edits(nearest) <= 1+len(nearest)/8
}

// absentColumns says which optional columns a listing's file did not have. The zero value is none.
type absentColumns struct {
	rates        [kinds]bool
	class, above bool
}

func absentFrom(header []string) absentColumns {
	lacks := func(name string) bool { return !slices.Contains(header, name) }
	absent := absentColumns{class: lacks(classColumn), above: lacks(aboveColumn)}
	for kind := range kinds {
		absent.rates[kind] = lacks(kind.RateName())
	}
	return absent
}

// completedFrom returns the listing with what its file could not say taken from the earlier one.
// A bracket that the file could not list keeps its proportion to the base rates, as under an override.
func (l Listing) completedFrom(earlier Listing) Listing {
	l.Rates = l.absent.keepRates(l.Rates, earlier.Rates)
	l.Tiers = slices.Clone(l.Tiers)
	for _, old := range earlier.Tiers {
		i := slices.IndexFunc(l.Tiers, old.sameScope)
		switch {
		case i >= 0:
			l.Tiers[i].Rates = l.absent.keepRates(l.Tiers[i].Rates, old.Rates)
		case l.absent.class && old.Class != "", l.absent.above && old.Above > 0:
			if !l.Equal(earlier.Rates) {
				old.Rates = scale(old.ByKind(), earlier.ByKind(), l.ByKind()).rates()
			}
			l.Tiers = append(l.Tiers, old)
		}
	}
	slices.SortFunc(l.Tiers, Tier.compareScope)
	return l
}

func (a absentColumns) keepRates(newer, earlier Rates) Rates {
	rates := newer.givenRates()
	for kind, rate := range earlier.givenRates() {
		if a.rates[kind] {
			rates[kind] = rate
		}
	}
	return rates.rates()
}
