package pricing

import (
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/store/storetest"
)

func rates(t *testing.T, typed TypedRates) Rates {
	t.Helper()
	r, err := typed.Parse()
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestWorkedExamples(t *testing.T) {
	defaults, _ := HostedDefaults(TypedRates{})
	turn := Tokens{Fresh: 400, CacheRead: 9600, Output: 60}
	for name, c := range map[string]struct {
		rates      Rates
		tokens     Tokens
		cost, list string
	}{
		"hosted defaults":       {defaults, turn, "0.00024", "0.001536"},
		"blank cache-read rate": {rates(t, TypedRates{Input: "0.15", Output: "0.60"}), turn, "0.001536", "0.001536"},
		"zero cache-read rate":  {rates(t, TypedRates{Input: "0.15", CacheRead: "0", Output: "0.60"}), turn, "0.000096", "0.001536"},
		"other rates":           {rates(t, TypedRates{Input: "0.30", CacheRead: "0.15", Output: "5"}), Tokens{Fresh: 250, CacheRead: 1000, Output: 180}, "0.001125", "0.001275"},
		"cache writes":          {rates(t, TypedRates{Input: "3", CacheRead: "0.30", CacheWrite: "3.75", Output: "15"}), Tokens{Fresh: 100, CacheRead: 700, CacheWrite: 1000, Output: 100}, "0.00576", "0.0069"},
	} {
		cost := c.rates.Cost(c.tokens).String()
		list := c.rates.List(c.tokens).String()
		if cost != c.cost || list != c.list {
			t.Errorf("%s: cost %s and list %s, want %s and %s", name, cost, list, c.cost, c.list)
		}
	}
}

func TestTheDefaultCacheReadRateFollowsTheInputRate(t *testing.T) {
	r, err := HostedDefaults(TypedRates{Input: "0.5"})
	if err != nil || r.CacheRead.String() != "0.05" || r.Output.String() != "0.6" || r.CacheWrite != nil {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestMoneyIsRoundedOnceForShow(t *testing.T) {
	for amount, want := range map[string][2]string{
		"1234.555": {"$1,234.56", "$1,234.555"}, "-13.155": {"−$13.16", "−$13.155"},
		"0.00024": {"<$0.01", "$0.00024"}, "0.005": {"$0.01", "$0.005"}, "0.0049999": {"<$0.01", "$0.0049999"},
		"0": {"$0.00", "$0.00"}, "5.1": {"$5.10", "$5.10"}, "999.995": {"$1,000.00", "$999.995"},
	} {
		d := decimal.RequireFromString(amount)
		if got := [2]string{Format(d), Exact(d)}; got != want {
			t.Errorf("%s: got %q, want %q", amount, got, want)
		}
	}
}

func TestAmountsAreReadAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"$0.15": "0.15", ".15": "0.15", " 0.150 ": "0.15", "0,15": "0.15", "0,150": "0.15", "$ 5": "5", "5.": "5",
		"5 USD": "5", "1,234.50": "1234.5", "1.234,50": "1234.5", "1,234,567": "1234567", "1\u00a0500,5": "1500.5", "1e-3": "0.001", "0": "0",
	} {
		if got, err := ParseAmount("rate", typed); err != nil || got.String() != want {
			t.Errorf("%q: got %s, %v; want %s", typed, got, err, want)
		}
	}
	for typed, want := range map[string]string{
		"": "required", "-1": "negative", "-$1": "negative", "$-1": "negative", "1,500": "ambiguous", "abc": "not a number", "NaN": "not a number",
		"1.2.3": "not a number", "€5": "not a number", "$": "not a number", "1e99": "digits", "1e-99": "digits", "1e999999999": "not a number", strings.Repeat("9", 99): "too long",
	} {
		if _, err := ParseAmount("rate", typed); err == nil || !strings.HasPrefix(err.Error(), "rate: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", typed, err, want)
		}
	}
}

func TestAnOverrideIsKeptUntilItIsReset(t *testing.T) {
	db := storetest.New(t)
	defaults, _ := HostedDefaults(TypedRates{})
	book, _ := OpenBook(db, defaults)
	if err := setOverride(book, "coder", rates(t, TypedRates{Input: "2", CacheWrite: "0", Output: "3"}), time.Now()); err != nil {
		t.Fatal(err)
	}
	book, _ = OpenBook(db, defaults)
	if p := book.Price("coder"); p.Source != SourceOverride || p.Input.String() != "2" || p.CacheRead != nil || !p.CacheWrite.IsZero() {
		t.Errorf("after reopening: %+v", p)
	}
	if err := resetOverride(book, "coder"); err != nil || book.Price("coder").Source != SourceDefault {
		t.Errorf("after the reset: %+v, %v", book.Price("coder"), err)
	}
}
