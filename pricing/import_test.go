package pricing

import (
	"slices"
	"strings"
	"testing"

	"launchpad/internal/store/storetest"
)

const requiredHeader = "model,input_per_million,output_per_million"

// bookOfWork has the tiered listing, and a provider named work of the kind anthropic.
func bookOfWork(t *testing.T) *Book {
	book := bookWith(t, tiered)
	book.SetResolver(func(model string) (string, bool) {
		return strings.Replace(model, "work/", "anthropic/", 1), !strings.Contains(model, "/")
	})
	return book
}

func importFile(t *testing.T, book *Book, text string) []Revision {
	t.Helper()
	file, err := ReadFile([]byte(text), today)
	if err != nil {
		t.Fatal(err)
	}
	revisions := book.Revisions(file.Catalog)
	if err := importPrices(book, revisions); err != nil {
		t.Fatal(err)
	}
	return revisions
}

func wantRates(t *testing.T, book *Book, prompt int64, want map[string]string) {
	t.Helper()
	for model, rates := range want {
		if got := shown(book.Price(model).At(prompt, "")); got != rates {
			t.Errorf("%s costs %s at %d tokens, want %s", model, got, prompt, rates)
		}
	}
}

func TestAPriceImportedUnderAProvidersOwnNameIsCharged(t *testing.T) {
	book := bookOfWork(t)
	importFile(t, book, requiredHeader+"\nwork/x,2,10")
	wantRates(t, book, 1, map[string]string{"work/x": "[2 0.3 3.75 6 10]", "work/X-20270101": "[2 0.3 3.75 6 10]", "anthropic/x": "[3 0.3 3.75 6 15]"})
}

func TestAColumnThatAFileLacksKeepsItsRates(t *testing.T) {
	book := bookOfWork(t)
	if changes := importFile(t, book, requiredHeader+"\nanthropic/x,3,15"); len(changes) != 0 {
		t.Errorf("the same rates make the changes %+v", changes)
	}
	importFile(t, book, requiredHeader+"\nanthropic/x,4,20")
	wantRates(t, book, 1, map[string]string{"anthropic/x": "[4 0.3 3.75 6 20]"})
	wantRates(t, book, 200_001, map[string]string{"anthropic/x": "[8 0.6 7.5 12 30]"})

	importFile(t, book, requiredHeader+",cache_read_per_million\nanthropic/x,4,20,")
	wantRates(t, book, 1, map[string]string{"anthropic/x": "[4 4 3.75 6 20]"})
}

func TestAColumnThatIsNotReadIsNamed(t *testing.T) {
	for _, heading := range []string{"cache_raed_per_million", "Cache read", "cached_input_per_million", "asof", "servce_class"} {
		_, err := ReadFile([]byte(requiredHeader+","+heading+"\na/b,1,2,3"), today)
		if err == nil || !strings.Contains(err.Error(), heading) {
			t.Errorf("%s: %v", heading, err)
		}
	}
	if _, err := ReadFile([]byte("model,input_per_millionn,output_per_million\na/b,1,2"), today); err == nil || !strings.Contains(err.Error(), "input_per_millionn") {
		t.Errorf("a misspelt required column: %v", err)
	}
	file, err := ReadFile([]byte(requiredHeader+",Notes\na/b,1,2,ask Ann"), today)
	if err != nil || !slices.Equal(file.IgnoredColumns, []string{"Notes"}) {
		t.Errorf("the ignored columns are %q: %v", file.IgnoredColumns, err)
	}
}

func TestADateIsKeptOrRefusedButNeverReplaced(t *testing.T) {
	const header = requiredHeader + ",as_of\n"
	file, err := ReadFile([]byte(header+"a/b,1,2,23/11/2026\na/c,1,2,01/12/2026\na/d,1,2,"), today)
	got := []string{file.Catalog["a/b"].AsOf, file.Catalog["a/c"].AsOf, file.Catalog["a/d"].AsOf}
	if !slices.Equal(got, []string{"2026-11-23", "2026-12-01", "2027-06-01"}) {
		t.Errorf("the dates are %q: %v", got, err)
	}
	for _, date := range []string{"01/12/2026", "2026-02-30", "soon"} {
		if _, err := ReadFile([]byte(header+"a/b,1,2,"+date), today); err == nil || !strings.Contains(err.Error(), "line 2: as_of") {
			t.Errorf("%s: %v", date, err)
		}
	}
}

func TestAnOverridePricesEveryNameOfItsModel(t *testing.T) {
	book := bookOfWork(t)
	_ = setOverride(book, "work/x", rates(t, TypedRates{Input: "1", Output: "2"}), today)
	_ = setOverride(book, "work/x-20260101", rates(t, TypedRates{Input: "7", Output: "8"}), today)
	const overridden = "[1 1 1 1.6 2]"
	wantRates(t, book, 1, map[string]string{
		"work/X": overridden, "work/x-latest": overridden, "work/x-20270101": overridden, "work/x-2027-01-01": overridden,
		"work/X-20260101": "[7 7 7 11.2 8]", "anthropic/x": "[3 0.3 3.75 6 15]",
	})
	if book.Price("work/x-mini").Priced() || book.OverrideName("work/X") != "work/x" || book.Price("work/x-latest").OverrideOf != "work/x" {
		t.Error("an override prices another model, or does not say whose it is")
	}
	_ = resetOverride(book, "work/x-20260101")
	wantRates(t, book, 1, map[string]string{"work/x-20260101": overridden})
}

func TestAHostedModelsOverrideIsItsOwn(t *testing.T) {
	book, _ := OpenBook(storetest.New(t), Rates{})
	_ = setOverride(book, "qwen", rates(t, TypedRates{Input: "1", Output: "2"}), today)
	if price := book.Price("qwen-2507"); price.Source != SourceDefault {
		t.Errorf("another hosted model has the price %+v", price)
	}
}
