package pricing

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/problem"
	"launchpad/internal/base/sheet"
)

// WriteCSV writes a row for each model's base rates, and one for each of its tiers.
func (c Catalog) WriteCSV(out io.Writer) error {
	w := sheet.NewWriter(out, sheet.CSV)
	writeTier(w, "", Tier{}, Listing{})
	if err := w.Header(); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(c)) {
		about := c[key]
		for _, t := range append([]Tier{{Rates: about.Rates}}, about.Tiers...) {
			writeTier(w, key, t, about)
			if err := w.End(); err != nil {
				return err
			}
			about = Listing{}
		}
	}
	return w.Flush()
}

func writeTier(w *sheet.Writer, key string, t Tier, about Listing) {
	size := func(name string, tokens int64) {
		if tokens == 0 {
			w.Blank(name)
		} else {
			w.Count(name, tokens)
		}
	}
	w.Text("model", key)
	w.Text("service_class", t.Class)
	size("above_prompt_tokens", t.Above)
	for kind, rate := range t.givenRates() {
		w.Money(Kind(kind).RateName(), rate)
	}
	size("context_tokens", about.ContextTokens)
	size("max_output_tokens", about.MaxOutput)
	w.Text("as_of", about.AsOf)
	w.Text("source_url", about.SourceURL)
}

// givenRates is the rates as they were given, with nil for a blank.
type givenRates [kinds]*decimal.Decimal

func (r Rates) givenRates() givenRates {
	return givenRates{&r.Input, r.CacheRead, r.CacheWrite, r.CacheWrite1h, &r.Output}
}

// rates needs the input and output rates.
func (w givenRates) rates() Rates {
	return Rates{*w[Fresh], w[CacheRead], w[CacheWrite], *w[Output], w[CacheWrite1h]}
}

var (
	listKey      = regexp.MustCompile(`^[\pL\pN][^/\s]{0,99}/\S{1,200}$`)
	wholeNumber  = regexp.MustCompile(`^[1-9]\d{0,2}([,.\pZ'’]\d{3})+$`)
	notDigit     = regexp.MustCompile(`\D`)
	isoDate      = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)
	webAddress   = regexp.MustCompile(`^https?://\S{1,500}$`)
	className    = regexp.MustCompile(`^([a-z][a-z0-9_-]{0,31})?$`)
	notAvailable = regexp.MustCompile(`(?i)^(n/?a|null|none|[-–—])$`)
)

// conventions are how one file writes its numbers and dates.
type conventions struct {
	mark  sheet.DecimalMark
	order sheet.DateOrder
}

func conventionsOf(rows []sheet.Row) (c conventions) {
	for _, row := range rows {
		for kind := range kinds {
			c.mark |= sheet.MarkOfAmount(row.Cells[kind.RateName()])
		}
		c.order |= sheet.OrderOf(row.Cells["as_of"])
	}
	return c
}

// rate reads a rate, or nil for a blank.
func (c conventions) rate(column, typed string) (*decimal.Decimal, error) {
	// Among decimal commas, 1.250 could be a rate of over a thousand dollars, or one that was pasted with its point.
	if c.mark&sheet.DecimalComma != 0 && sheet.IsAmbiguous(typed) && strings.Contains(typed, ".") {
		return nil, problem.Invalid(column, "%s is ambiguous in a file with decimal commas; write %s", typed, sheet.Readings(typed))
	}
	if c.mark == sheet.DecimalComma {
		typed = c.mark.Clarify(typed)
	}
	return parseOptional(column, typed)
}

func parseCSV(text []byte) (File, error) {
	table := findTable(text)
	ignored, err := checkHeader(table)
	if err != nil {
		return File{}, err
	}
	rows, err := table.Rows(fileField)
	if err != nil {
		return File{}, err
	}
	written := conventionsOf(rows)
	absent := absentFrom(sheet.Names(table.Header))
	b := builder{}
	for _, row := range rows {
		maps.DeleteFunc(row.Cells, func(_, cell string) bool { return notAvailable.MatchString(cell) })
		if err := b.addRow(row.Cells, written, absent); err != nil {
			return File{}, problem.Invalid(fileField, "line %d: %v", row.Line, err)
		}
	}
	catalog, err := b.catalog()
	return File{Catalog: catalog, IgnoredColumns: ignored}, err
}

func (b builder) addRow(cells map[string]string, written conventions, absent absentColumns) (err error) {
	key := strings.ToLower(cells["model"])
	if !listKey.MatchString(key) {
		return fmt.Errorf("model: %.60q is not like anthropic/claude-opus-5; a list price is for a provider's model", cells["model"])
	}
	var rates givenRates
	for kind := range kinds {
		rates[kind], err = written.rate(kind.RateName(), cells[kind.RateName()])
		if err != nil {
			return err
		}
		if rates[kind] == nil && (kind == Fresh || kind == Output) {
			return problem.Invalid(kind.RateName(), "is required")
		}
	}
	t := Tier{Class: strings.ToLower(cells["service_class"]), Rates: rates.rates()}
	if t.Class == "standard" || t.Class == "default" {
		t.Class = ""
	} else if !className.MatchString(t.Class) {
		return fmt.Errorf("service_class: %.60q is not a name like priority or flex", t.Class)
	}
	about := Listing{SourceURL: webAddress.FindString(cells["source_url"]), absent: absent}
	about.AsOf, err = written.order.Day(cells["as_of"])
	if err != nil {
		return fmt.Errorf("as_of: %w", err)
	}
	for name, size := range map[string]*int64{"above_prompt_tokens": &t.Above, "context_tokens": &about.ContextTokens, "max_output_tokens": &about.MaxOutput} {
		if *size, err = parseTokens(name, cells[name]); err != nil {
			return err
		}
	}
	return b.add(key, t, about)
}

func parseTokens(field, typed string) (int64, error) {
	if wholeNumber.MatchString(typed) {
		return strconv.ParseInt(notDigit.ReplaceAllString(typed, ""), 10, 64)
	}
	count, err := ParseAmount(field, cmp.Or(typed, "0"))
	if err != nil || !count.IsInteger() {
		return 0, problem.Invalid(field, "%.60q is not a whole number of tokens", typed)
	}
	return count.IntPart(), nil
}
