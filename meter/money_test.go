package meter_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"launchpad/internal/base/sheet"
	"launchpad/internal/store"
	"launchpad/internal/store/storetest"
	"launchpad/meter"
	"launchpad/meter/metertest"
	"launchpad/pricing"
)

var (
	noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	turn = pricing.Tokens{Fresh: 400, CacheRead: 9600, Output: 60}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t testing.TB, db *store.DB, zone *time.Location) *meter.Ledger {
	l := must(meter.Open(db, slog.New(slog.DiscardHandler), zone))
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func newBook(db *store.DB) *pricing.Book {
	return must(pricing.OpenBook(db, must(pricing.HostedDefaults(pricing.TypedRates{}))))
}

func commit(t *testing.T, l *meter.Ledger, rows ...*meter.Row) {
	t.Helper()
	for _, row := range rows {
		if err := l.Commit(row); err != nil {
			t.Fatal(err)
		}
	}
}

func priced(model, input, read, output string) meter.NamedPrice {
	rates := must(pricing.TypedRates{Input: input, CacheRead: read, Output: output}.Parse())
	return meter.NamedPrice{Model: model, Price: pricing.Price{Rates: rates, Source: pricing.SourceOverride}}
}

var (
	hosted   = priced("coder", "0.15", "0.015", "0.60")
	frontier = priced("big/frontier", "5", "0.50", "25")
)

// request is a row of a model, billed for some tokens. A model with a slash in its name is a provider's.
func request(model meter.NamedPrice, tokens pricing.Tokens, prepare ...func(*meter.Row)) *meter.Row {
	row := &meter.Row{ID: meter.NewID(noon), Outcome: meter.Answered, Labels: meter.Labels{meter.Model: model.Model, meter.Place: meter.Local}}
	if strings.Contains(model.Model, "/") {
		row.Labels[meter.Place] = meter.External
	}
	for _, p := range prepare {
		p(row)
	}
	row.Bill(model.Price, tokens, meter.Computed)
	return row
}

func dollars(text string) *decimal.Decimal { return new(decimal.RequireFromString(text)) }

// has checks a value's JSON at some paths. A null is "".
func has(t *testing.T, value any, want map[string]string) {
	t.Helper()
	data := must(json.Marshal(value))
	for path, text := range want {
		if got := gjson.GetBytes(data, path); !got.Exists() || got.String() != text {
			t.Errorf("%s is %s, want %q", path, got.Raw, text)
		}
	}
}

func TestWorkedExamples(t *testing.T) {
	other := priced("other", "0.30", "0.15", "5")
	for name, c := range map[string]struct {
		row  func() *meter.Row
		want map[string]string
	}{
		"hosted defaults against a frontier model": {func() *meter.Row {
			row := request(hosted, turn)
			row.Compare(frontier, hosted, []meter.NamedPrice{hosted})
			return row
		}, map[string]string{
			"estimated_cost": "0.00024", "list_price": "0.001536", "fresh_input_tokens": "400", "cache_read_tokens": "9600",
			"on_box_savings": "0.00806", "routing_savings": "0", "net_savings": "0", "headroom": "0", "missing.delta": "no estimate was made",
		}},
		"a blank cache-read rate": {func() *meter.Row { return request(priced("coder", "0.15", "", "0.60"), turn) },
			map[string]string{"estimated_cost": "0.001536"}},
		"a replay": {func() *meter.Row {
			row := request(hosted, turn, func(r *meter.Row) { r.Cache, r.Estimate, r.Removed = meter.CacheHit, dollars("1"), 1000 })
			row.Compare(frontier, hosted, []meter.NamedPrice{hosted})
			return row
		}, map[string]string{
			"cache_read_tokens": "10000", "fresh_input_tokens": "0", "estimated_cost": "0", "list_price": "0",
			"reference_cost": "0.001686", "compression_savings": "0.00015", "response_cache_savings": "0.001536", "routing_savings": "0",
			"estimate": "", "floor": "", "missing.headroom": "the response cache answered",
		}},
		"every figure": {func() *meter.Row {
			row := request(other, pricing.Tokens{Fresh: 250, CacheRead: 1000, Output: 180})
			row.Estimate, row.Overhead = dollars("0.0011"), *dollars("0.000103")
			row.Compare(frontier, priced("strong", "1.20", "", "20"), []meter.NamedPrice{other, {Model: "unpriced"}, priced("cheap", "0.36", "", "2.5")})
			return row
		}, map[string]string{
			"list_price": "0.001275", "estimated_cost": "0.001125", "prompt_cache_discount": "0.00015", "delta": "0.000175", "reference_cost": "0.0051",
			"routing_savings": "0.003825", "gross_savings": "0.003825", "net_savings": "0.003722", "floor": "0.0009", "floor_model": "cheap", "headroom": "0.000375",
		}},
		"cache writes of both lengths": {func() *meter.Row {
			sonnet := meter.NamedPrice{Model: metertest.Sonnet, Price: newBook(storetest.New(t)).Price(metertest.Sonnet)}
			row := request(sonnet, pricing.Tokens{Fresh: 100, CacheRead: 700, CacheWrite: 5000, CacheWrite1h: 4000, Output: 100})
			row.Compare(frontier, hosted, nil)
			return row
		}, map[string]string{
			"estimated_cost": "0.02976", "list_price": "0.0189", "prompt_cache_discount": "-0.01086", "on_box_savings": "0", "routing_savings": "-0.01797",
			"lines.#.amount": `["0.0003","0.00021","0.00375","0.024","0.0015"]`,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			l, row := open(t, storetest.New(t), time.UTC), c.row()
			commit(t, l, row)
			receipt := must(l.Receipt(row.ID))
			has(t, receipt, c.want)
			for i, figure := range receipt.All() {
				if cause := receipt.Missing[meter.FigureNames[i]]; (*figure == nil) == (cause == "") {
					t.Errorf("%s is %v, with the cause %q", meter.FigureNames[i], *figure, cause)
				}
			}
		})
	}
}

// retried is a request whose first attempt, at a provider, was billed.
func retried(first meter.NamedPrice) (earlier, last *meter.Row) {
	earlier = request(first, pricing.Tokens{Fresh: 1000, Output: 10}, func(r *meter.Row) { r.Superseded, r.Outcome = true, meter.Failed })
	last = request(hosted, turn, func(r *meter.Row) { r.ID, r.Estimate = meter.NewID(noon.Add(time.Second)), dollars("0.005") })
	last.Attempts = []meter.Attempt{{Model: first.Model, Outcome: meter.Failed, Row: earlier.ID, Cost: earlier.Cost, List: earlier.List}, {Model: "coder"}}
	last.Compare(frontier, frontier, []meter.NamedPrice{frontier, hosted})
	return earlier, last
}

func TestSeveralBilledAttemptsAreOneRequest(t *testing.T) {
	l := open(t, storetest.New(t), time.UTC)
	earlier, last := retried(frontier)
	commit(t, l, earlier, last)
	has(t, must(l.Receipt(last.ID)), map[string]string{
		"estimated_cost": "0.00549", "list_price": "0.006786", "delta": "0.001786", "fresh_input_tokens": "1400",
		"reference_cost": "0.0515", "net_savings": "0.044714", "headroom": "0.00525", "attempts.#.estimated_cost": `["0.00525","0.00024"]`,
	})
	has(t, must(l.Report(meter.Query{By: []meter.Dimension{meter.Model}})), map[string]string{
		"Totals.requests": "1", "Totals.retried_requests": "1", "Totals.estimated_cost": "0.00549", "savings.net": "0.044714", "savings.on_box": "0.00806",
		"accuracy.delta": "0.001786", "accuracy.mean_absolute_percentage_error": "26.3189", "Groups.8.0.value": "big/frontier", "Groups.8.0.requests": "0",
	})
}

func TestAPendingRowIsPricedWhenItsPriceComes(t *testing.T) {
	l, unknown := open(t, storetest.New(t), time.UTC), meter.NamedPrice{Model: frontier.Model}
	pinned, routed := request(unknown, turn), request(hosted, turn)
	pinned.Compare(frontier, unknown, []meter.NamedPrice{unknown})
	routed.Compare(unknown, unknown, []meter.NamedPrice{hosted})
	earlier, last := retried(unknown)
	commit(t, l, pinned, routed, earlier, last)
	has(t, must(l.Receipt(pinned.ID)), map[string]string{"status": "pending", "estimated_cost": "", "missing.estimated_cost": `model "big/frontier" has no price`})
	has(t, must(l.Report(meter.Query{})), map[string]string{
		"Totals.pending_requests": "2", "Totals.estimated_cost": "0.00048", "savings.partial": "true",
		"savings.net": "0.049964", "savings.optimization_partial": "the reference model of 2 requests has no price",
		"savings.on_box": "0.00806", "savings.on_box_partial": "the comparison model of 1 request has no price",
	})

	if n := must(l.Reconcile(t.Context(), func(string) pricing.Price { return pricing.Price{} })); n != 0 {
		t.Errorf("%d rows were priced with no price", n)
	}
	if n := must(l.Reconcile(t.Context(), func(string) pricing.Price { return frontier.Price })); n != 2 || len(must(l.Awaited())) > 0 {
		t.Errorf("%d rows were priced, and %q are still awaited", n, must(l.Awaited()))
	}
	has(t, must(l.Receipt(pinned.ID)), map[string]string{"status": "reconciled", "estimated_cost": "0.0083", "net_savings": "0"})
	has(t, must(l.Receipt(routed.ID)), map[string]string{"status": "computed", "estimated_cost": "0.00024", "on_box_savings": "0.00806"})

	fromTheStart := open(t, storetest.New(t), time.UTC)
	pinned, routed = request(frontier, turn), request(hosted, turn)
	pinned.Compare(frontier, frontier, []meter.NamedPrice{frontier})
	routed.Compare(frontier, frontier, []meter.NamedPrice{hosted})
	earlier, last = retried(frontier)
	commit(t, fromTheStart, pinned, routed, earlier, last)
	query := meter.Query{By: []meter.Dimension{meter.Model}}
	if diff := cmp.Diff(must(fromTheStart.Report(query)), must(l.Report(query))); diff != "" {
		t.Errorf("the sums differ from those of rows that always had the price:\n%s", diff)
	}
}

func TestACallInFlightIsBilledOnceOrNotAtAll(t *testing.T) {
	db := storetest.New(t)
	l := open(t, db, time.UTC)
	ended, abandoned, lost := request(frontier, turn), request(frontier, turn), request(frontier, turn)
	for _, row := range []*meter.Row{ended, abandoned, lost} {
		if err := l.Begin(row); err != nil {
			t.Fatal(err)
		}
	}
	if listed, _, _ := l.Receipts(meter.Filter{}, "", meter.ID{}, 10); len(listed) != 3 || listed[0].Status != meter.InFlight || must(l.Totals(meter.Filter{})).Requests != 0 {
		t.Errorf("in flight: %+v", listed)
	}
	l.Abandon(abandoned.ID)
	commit(t, l, ended, ended)
	_ = l.Close()

	l = open(t, db, time.UTC)
	has(t, must(l.Totals(meter.Filter{})), map[string]string{"requests": "2", "estimated_cost": "0.0166", "estimated_requests": "1"})
	has(t, must(l.Receipt(lost.ID)), map[string]string{"status": "estimated", "estimated_cost": "0.0083"})
	if _, err := l.Receipt(abandoned.ID); err == nil {
		t.Error("an abandoned call has a receipt")
	}
}

func TestAmountsOfAnySizeSumExactly(t *testing.T) {
	l := open(t, storetest.New(t), time.UTC)
	var want decimal.Decimal
	for _, rate := range []string{"0.000000000000001", "999999999999999.999999999999999", "4000", "4000", "4000", "4000", "0.15"} {
		row := request(priced("m", rate, "", "0"), pricing.Tokens{Fresh: 1_000_000_001})
		commit(t, l, row)
		if got := must(l.Receipt(row.ID)); !got.Cost.Equal(row.Cost) || got.Rates.Input.String() != rate {
			t.Errorf("at %s the cost came back as %s, not %s", rate, got.Cost, row.Cost)
		}
		want = want.Add(row.Cost)
	}
	if got := must(l.Totals(meter.Filter{})).Cost; !got.Equal(want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

// filled is a ledger of mixed traffic over four days, most of them copies of the first.
func filled(t *testing.T, rows int, zone *time.Location) *meter.Ledger {
	dir := t.TempDir()
	metertest.Fill(t, dir, metertest.Shape{Rows: rows, Days: 4, Clients: []string{"ci", "=1+1", "Zoë, \"Z\""}, Zone: zone})
	db := must(store.Open(dir))
	t.Cleanup(func() { _ = db.Close() })
	return open(t, db, zone)
}

func TestRowsExpireAndTheirSumsStay(t *testing.T) {
	zone := must(time.LoadLocation("Asia/Kolkata"))
	l, now := filled(t, metertest.Verbatim+1, zone), time.Now()
	first, _ := meter.Day.Period(now.AddDate(0, 0, -3), zone)
	_, end := meter.Day.Period(now, zone)
	covered := meter.Query{Filter: meter.Filter{From: first, To: end}, By: []meter.Dimension{meter.Client}, Step: meter.Day, Zone: zone}
	uncovered := covered
	uncovered.By = []meter.Dimension{meter.Client, meter.Application}
	before, fromRows := must(l.Report(covered)), must(l.Report(uncovered))
	if diff := cmp.Diff([]any{before.Series, before.Groups[meter.Client]}, []any{fromRows.Series, fromRows.Groups[meter.Client]}); diff != "" {
		t.Fatalf("rollups and rows differ:\n%s", diff)
	}

	if l.KeepDays(0) == nil || l.KeepDays(2) != nil || l.Expire(t.Context(), now) != nil {
		t.Fatal("the retention was not applied")
	}
	for row := range l.Rows(meter.Filter{To: now.AddDate(0, 0, -2)}) {
		t.Fatalf("a row of %s is left", row.ID.Time())
	}
	if diff := cmp.Diff(before, must(l.Report(covered))); diff != "" {
		t.Errorf("local days changed when rows expired:\n%s", diff)
	}
	if r := must(l.Report(uncovered)); r.ExpiredBefore.IsZero() || r.Totals.Requests == 0 || r.Totals.Requests >= before.Totals.Requests {
		t.Errorf("a scan past the rows has %d requests, and says %v", r.Totals.Requests, r.ExpiredBefore)
	}
	uncovered.From = now.AddDate(0, 0, -1)
	if !must(l.Report(uncovered)).ExpiredBefore.IsZero() {
		t.Error("a scan within the rows says that it is incomplete")
	}
	if _, err := l.Receipt(meter.NewID(first)); err == nil || !strings.Contains(err.Error(), "expired") {
		t.Errorf("an expired receipt: %v", err)
	}
}

func TestPagesListEachRequestOfAKindOnce(t *testing.T) {
	l := filled(t, 1500, time.UTC)
	f := meter.Filter{Where: map[meter.Dimension]string{meter.Client: "ci", meter.Environment: "production"}}
	sum := must(l.Totals(f))
	var refusals int64 // The sums may have these under another environment.
	for row := range l.Rows(meter.Filter{}) {
		if row.Outcome == meter.Refused && row.Labels[meter.Client] == "ci" && row.Labels[meter.Environment] == "production" {
			refusals++
		}
	}
	for kind, want := range map[meter.Kind]int64{"": sum.Requests + refusals, "refused": refusals, "failed": sum.Failed, "cached": sum.CacheHits, "retried": sum.Retried} {
		var ids []string
		for next, more := (meter.ID{}), true; more; more = next != (meter.ID{}) {
			var page []meter.Receipt
			page, next, _ = l.Receipts(f, kind, next, 7)
			for _, receipt := range page {
				ids = append(ids, receipt.ID)
			}
		}
		slices.Reverse(ids)
		if want == 0 || !slices.IsSorted(ids) || int64(len(slices.Compact(ids))) != want {
			t.Errorf("%q: listed %d, want %d", kind, len(ids), want)
		}
	}
}

func TestAnExportSumsToTheReportAndStaysText(t *testing.T) {
	l := filled(t, 600, time.UTC)
	earlier, last := retried(frontier)
	commit(t, l, earlier, last)
	var asCSV, asJSON bytes.Buffer
	if l.Export(sheet.NewWriter(&asCSV, sheet.CSV), meter.Filter{}, "") != nil || l.Export(sheet.NewWriter(&asJSON, sheet.JSONLines), meter.Filter{}, "") != nil {
		t.Fatal("the export failed")
	}
	table, lines := must(csv.NewReader(&asCSV).ReadAll()), slices.Collect(strings.Lines(asJSON.String()))
	r := must(l.Report(meter.Query{}))
	for name, want := range map[string]decimal.Decimal{
		"requests": decimal.NewFromInt(r.Totals.Requests), "estimated_cost": r.Totals.Cost, "on_box_savings": *r.Savings.OnBox,
		"routing_savings": *r.Savings.Routing, "net_savings": *r.Savings.Net, "delta": r.Accuracy.Delta, "headroom": r.Savings.Headroom,
	} {
		var sum decimal.Decimal
		for i, row := range table[1:] {
			cell := row[slices.Index(table[0], name)]
			sum = sum.Add(*dollars(cell + "0"[min(len(cell), 1):]))
			if !json.Valid([]byte(lines[i])) || gjson.Get(lines[i], name).String() != cell {
				t.Fatalf("%s is %q in CSV, but the line is %s", name, cell, lines[i])
			}
		}
		if !sum.Equal(want) {
			t.Errorf("%s sums to %s, want %s", name, sum, want)
		}
	}
	clients := map[string]string{}
	for i, row := range table[1:] {
		clients[gjson.Get(lines[i], "client").String()] = row[slices.Index(table[0], "client")]
	}
	if diff := cmp.Diff(map[string]string{"": "", "ci": "ci", "=1+1": "'=1+1", "Zoë, \"Z\"": "Zoë, \"Z\""}, clients); diff != "" {
		t.Error(diff)
	}
}

func TestAProjectionKeepsThePaceForAYear(t *testing.T) {
	savings := meter.Savings{Net: dollars("-10")}
	has(t, savings.Project(5*24*time.Hour), map[string]string{"net_per_year": "-730", "on_box_per_year": "", "days_measured": "5"})
	if p := savings.Project(time.Minute); p.Net != nil || p.Missing == "" {
		t.Errorf("a minute's pace: %+v", p)
	}
}
