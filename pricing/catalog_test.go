package pricing

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"launchpad/internal/store/setting"
	"launchpad/internal/store/setting/settingtest"
	"launchpad/internal/store/storetest"
)

var today = time.Date(2027, 6, 1, 0, 0, 0, 0, time.UTC)

const tiered = `model,service_class,above_prompt_tokens,input_per_million,cache_read_per_million,cache_write_per_million,cache_write_1h_per_million,output_per_million,context_tokens
anthropic/x,,,3,0.3,3.75,6,15,1000000
anthropic/x,,200000,6,0.6,7.5,12,22.5,
anthropic/x,priority,,4.5,0.45,5.625,9,22.5,
`

func shown(r Rates) string { return fmt.Sprint(r.ByKind()) }

func bookWith(t *testing.T, file string) *Book {
	t.Helper()
	book, _ := OpenBook(storetest.New(t), Rates{})
	importFile(t, book, file)
	return book
}

func TestATierIsChosenByTheWholePromptAndTheServedClass(t *testing.T) {
	p := bookWith(t, tiered).Price("anthropic/x")
	for name, c := range map[string][2]string{
		"at the threshold":         {shown(p.At(200_000, "default")), "[3 0.3 3.75 6 15]"},
		"5k fresh and 200k cached": {shown(p.At(Tokens{Fresh: 5000, CacheRead: 200_000}.Prompt(), "")), "[6 0.6 7.5 12 22.5]"},
		"priority served":          {shown(p.At(0, "priority")), "[4.5 0.45 5.625 9 22.5]"},
		"both, which is unlisted":  {shown(p.At(200_001, "priority")), "[9 0.9 11.25 18 33.75]"},
		"dearest when short":       {shown(p.Dearest(200_000, "default")), "[3 0.3 3.75 6 15]"},
		"dearest of the account's": {shown(p.Dearest(200_001, "")), "[9 0.9 11.25 18 33.75]"},
		"dearest of a cheap class": {shown(p.Dearest(200_001, "flex")), "[6 0.6 7.5 12 22.5]"},
		"dearest prompt token":     {p.DearestInput(true).String(), "6"},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: got %s, want %s", name, c[0], c[1])
		}
	}
}

func TestTiersScaleWithAnOverride(t *testing.T) {
	book := bookWith(t, tiered)
	_ = setOverride(book, "anthropic/x", rates(t, TypedRates{Input: "1.5", CacheRead: "0", CacheWrite: "2.5", Output: "10"}), today)
	p := book.Price("anthropic/x")
	base := shown(p.At(1, ""))
	long := shown(p.At(300_000, ""))
	if base != "[1.5 0 2.5 4 10]" || long != "[3 0 5 8 15]" || p.ContextTokens != 1e6 {
		t.Errorf("base %s, long %s, window %d", base, long, p.ContextTokens)
	}
	_ = resetOverride(book, "anthropic/x")
	if shown(book.Price("anthropic/x").At(300_000, "")) != "[6 0.6 7.5 12 22.5]" {
		t.Error("the override changed the list price")
	}
}

func TestAModelFindsItsListPriceOrIsUnpriced(t *testing.T) {
	book, _ := OpenBook(storetest.New(t), Rates{})
	book.SetResolver(func(model string) (string, bool) {
		return strings.Replace(model, "work/", "anthropic/", 1), model == "coder"
	})
	for model, want := range map[string]string{
		"work/claude-sonnet-4-6": "anthropic/claude-sonnet-4-6", "work/claude-sonnet-4-6-20270101": "anthropic/claude-sonnet-4-6",
		"openai/GPT-5.4-2027-02-01": "openai/gpt-5.4", "gemini/models/gemini-3.5-flash-001": "gemini/gemini-3.5-flash",
		"openai/gpt-5.4-ultra": "", "work/claude-sonnet-4-7": "", "other/gpt-5.4": "",
	} {
		if p := book.Price(model); p.ListKey != want || p.Priced() != (want != "") {
			t.Errorf("%s: %+v", model, p)
		}
	}
	if got := shown(book.Price(book.Baselines().Comparison).Rates); got != "[5 0.5 6.25 10 25]" || !book.Price("coder").Priced() {
		t.Errorf("the default comparison model costs %s", got)
	}
}

func TestTheCatalogComesBackFromItsExport(t *testing.T) {
	var file bytes.Buffer
	if err := builtIn().WriteCSV(&file); err != nil {
		t.Fatal(err)
	}
	again, err := ReadFile(file.Bytes(), today)
	if changes := bookWith(t, tiered).Revisions(again.Catalog); err != nil || len(again.Catalog) != len(builtIn()) || len(changes) > 0 {
		t.Errorf("%v; %d models; changes %+v", err, len(again.Catalog), changes)
	}
}

func TestAPriceFileIsReadAsSpreadsheetsSaveIt(t *testing.T) {
	want := bookWith(t, tiered)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(tiered, ",", "\t"))
	for name, file := range map[string]string{
		"decimal commas":   strings.NewReplacer(",", ";", ".", ",", "200000", "200.000").Replace(tiered),
		"UTF-16 with tabs": wide,
		"a title and gaps": "\ufeffPrices, June\r\n,,\r\n" + strings.NewReplacer("\n", "\r\n,,,\r\n", "input_per_million", "Input per million", ",15,", ", $15.00 ,").Replace(tiered),
	} {
		if got, err := ReadFile([]byte(file), today); err != nil || len(got.Catalog) != 1 || len(want.Revisions(got.Catalog)) > 0 {
			t.Errorf("%s: %v, %+v", name, err, got)
		}
	}
	const header = "model,input_per_million,output_per_million\n"
	for file, cause := range map[string]string{
		" ": "is empty", "a,b\n1,2": "no header row", header: "has no prices", header + "a/b,1,": "line 2: output_per_million: is required",
		header + `a/b,"1,500",2`: "ambiguous", header + "a/b,0,15,2": "more cells", header + "a/b,1,2\na/b,1,3": "listed twice",
		header + "coder,1,2": "provider's model", header + "a/b,-1,2": "negative", `{"a":`: "LiteLLM",
		`{"m":{"litellm_provider":"openai","input_cost_per_token":1e999999999}}`: "not a number",
	} {
		if _, err := ReadFile([]byte(file), today); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", file, err, cause)
		}
	}
}

func TestLiteLLMsFileIsImportedAndKeptAsHistory(t *testing.T) {
	book := bookWith(t, `{
		"sample_spec": {"litellm_provider": "one of many", "input_cost_per_token": 0, "max_input_tokens": "text"},
		"claude-sonnet-4-6": {"litellm_provider": "anthropic", "mode": "chat", "input_cost_per_token": 2.9999999999999997e-06, "output_cost_per_token": 1e-05,
			"cache_creation_input_token_cost_above_1hr": 6e-06, "input_cost_per_token_above_200k_tokens": 6e-06, "input_cost_per_token_batches": 1e-06},
		"claude-next": {"alias_of": "claude-sonnet-4-6"},
		"old": {"litellm_provider": "openai", "mode": "chat", "deprecation_date": "2026-01-01", "input_cost_per_token": 1e-06, "output_cost_per_token": 1e-06},
		"azure/gpt": {"litellm_provider": "azure", "mode": "chat", "input_cost_per_token": 1e-06, "output_cost_per_token": 1e-06}}`)
	book, _ = OpenBook(book.db, Rates{})
	if p := book.Price("anthropic/claude-next"); shown(p.Rates) != "[3 3 3 6 10]" || shown(p.At(200_001, "")) != "[6 6 6 12 20]" || len(p.Tiers) != 1 {
		t.Errorf("the alias: %+v", p)
	}
	if book.Price("openai/old").Priced() || book.Price("azure/gpt").Source == SourceList || !book.Price("openai/gpt-5.4").Priced() {
		t.Error("the import took a model that it should not, or lost one")
	}
	all, _ := book.History("", 0, 10)
	older, _ := book.History("", all[0].ID, 10)
	if len(all) != 2 || len(older) != 1 || all[0].Before.Output.String() != "15" || all[0].After.Output.String() != "10" || all[1].Before != nil {
		t.Errorf("history: %+v", all)
	}
}

func TestARateInTheWrongUnitIsFlagged(t *testing.T) {
	perToken, _ := ReadFile([]byte("model,input_per_million,output_per_million\nopenai/gpt-5.4,0.0000025,0.000015"), today)
	if changes := bookWith(t, tiered).Revisions(perToken.Catalog); !strings.Contains(changes[0].Warning, "check the unit") {
		t.Errorf("%+v", changes)
	}
}

func TestEachEntryOfLiteLLMsFileIsTakenOrSkippedWithItsReason(t *testing.T) {
	const rates = `"input_cost_per_token": 1e-06, "output_cost_per_token": 2e-06}`
	file, err := ReadFile([]byte(`{
		"groq/meta/llama": {"litellm_provider": "groq", `+rates+`, "azure/gpt": {"litellm_provider": "azure", `+rates+`, "nobodys": {`+rates+`,
		"old": {"litellm_provider": "openai", "deprecation_date": "2020-01-01", `+rates+`,
		"painter": {"litellm_provider": "openai", "mode": "image_generation", `+rates+`, "free": {"litellm_provider": "openai"}}`), today, "groq")
	c, skipped := file.Catalog, file.Skipped
	want := []Skipped{{noRates, []string{"free"}}, {notText, []string{"painter"}}, {retired, []string{"old"}}, {otherProvider, []string{"azure/gpt", "nobodys"}}}
	if err != nil || len(c) != 1 || c["groq/meta/llama"].Output.String() != "2" || fmt.Sprint(skipped) != fmt.Sprint(want) {
		t.Errorf("took %v, skipped %v: %v", c, skipped, err)
	}
}

func importPrices(book *Book, revisions []Revision) error {
	return settingtest.Apply(book.db, func(change *setting.Change) error { return book.Import(change, revisions, today) })
}

func setOverride(book *Book, model string, rates Rates, now time.Time) error {
	_, err := settingtest.Make(book.db, func(change *setting.Change) (Change, error) {
		return book.Override(change, setting.Any, model, rates, now)
	})
	return err
}

func resetOverride(book *Book, model string) error {
	_, err := settingtest.Make(book.db, func(change *setting.Change) (Change, error) { return book.Reset(change, setting.Any, model, today) })
	return err
}
