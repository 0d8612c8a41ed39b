package meter

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"launchpad/internal/base/sheet"
	"launchpad/internal/store"
	"launchpad/internal/store/storetest"
	"launchpad/pricing"
)

var epoch = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func open(t testing.TB, db *store.DB) *Ledger {
	t.Helper()
	l, err := Open(db, slog.New(slog.DiscardHandler), time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func randomRow(r *rand.Rand) *Row {
	pick := func(prefix string, n int) string { return fmt.Sprint(prefix, r.IntN(n)) }
	row := &Row{ID: NewID(epoch.Add(time.Duration(r.Int64N(int64(5 * 24 * time.Hour))))), Outcome: Answered}
	row.Labels = Labels{Client: pick("c", 4), Key: pick("k", 6), Model: pick("m", 2), Traffic: Production}
	if r.IntN(2) == 0 {
		row.Labels[Team], row.Labels[Application] = pick("t", 2), pick("a", 3)
	}
	row.Rates, _ = pricing.HostedDefaults(pricing.TypedRates{Input: pick("0.", 999)})
	row.Price(pricing.Tokens{Fresh: r.Int64N(9000), CacheRead: r.Int64N(90000), Output: r.Int64N(900)}, Computed)
	if r.IntN(10) == 0 {
		row.Outcome = Refused
	}
	return row
}

func commitAll(t testing.TB, l *Ledger, rows []*Row) {
	var committing sync.WaitGroup
	for _, row := range rows {
		committing.Go(func() {
			if err := l.Commit(row); err != nil {
				t.Error(err)
			}
		})
	}
	committing.Wait()
}

func foldedLabelsOf(t *testing.T, db *store.DB, id ID) (folded foldSet) {
	err := db.View(func(tx *store.Tx) error {
		folded, _, _ = record{id, tx.Bucket(rowBucket).Get(id[:])}.header()
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return folded
}

func TestEveryQueryAgreesWithTheRows(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	db := storetest.New(t)
	rows := make([]*Row, 2000)
	for i := range rows {
		rows[i] = randomRow(r)
	}
	// The zone changes between runs, and each run has rows of any time.
	for i, offset := range []int{0, 5*3600 + 45*60, -8 * 3600, 5*3600 + 1800} {
		l, _ := Open(db, slog.Default(), time.FixedZone("", offset))
		commitAll(t, l, rows[[]int{0, 3, 20, 100}[i]:[]int{3, 20, 100, len(rows)}[i]])
		_ = l.Close()
	}
	l := open(t, db)
	for _, row := range rows {
		folded := foldedLabelsOf(t, db, row.ID)
		if folded != 0 && row.Outcome != Refused {
			t.Fatalf("the labels of an answered request were folded: %v", row.Labels)
		}
		row.Labels = row.Labels.fold(folded)
	}

	for range 150 {
		grain := []time.Duration{1, time.Hour, 24 * time.Hour}[r.IntN(3)]
		f := Filter{From: randomRow(r).ID.Time().Truncate(grain), To: randomRow(r).ID.Time().Truncate(grain), Where: map[Dimension]string{}}
		if r.IntN(4) == 0 {
			f.From, f.To = time.Time{}, time.Time{}
		}
		for range r.IntN(3) {
			d := Dimension(r.IntN(int(dimensions)))
			f.Where[d] = randomRow(r).Labels[d]
		}
		by := Dimension(r.IntN(int(dimensions)))

		var want Totals
		wantGroups := map[string]*Totals{}
		for _, row := range rows {
			if f.matches(row) {
				want.Add(new(row.Totals()))
				if wantGroups[row.Labels[by]] == nil {
					wantGroups[row.Labels[by]] = &Totals{}
				}
				wantGroups[row.Labels[by]].Add(new(row.Totals()))
			}
		}
		groups, total, err := l.Breakdown(f, by)
		gotGroups := map[string]*Totals{}
		for _, g := range groups {
			gotGroups[g.Value] = &g.Totals
		}
		sum, _ := l.Totals(f)
		if diff := cmp.Diff([]any{want, want, wantGroups}, []any{total, sum, gotGroups}); err != nil || diff != "" {
			t.Fatalf("%+v by %s: %v\n%s", f, by, err, diff)
		}
		if f.To.IsZero() {
			continue
		}
		var series Totals
		report, _ := l.Report(Query{Filter: f, Step: Day, Zone: time.FixedZone("", 5*3600+1800)})
		for _, p := range report.Series {
			series.Add(&p.Totals)
		}
		if diff := cmp.Diff(want, series); diff != "" {
			t.Fatalf("series of %+v:\n%s", f, diff)
		}
	}
}

func TestARowComesBackAsItWasWritten(t *testing.T) {
	l := open(t, storetest.New(t))
	row := randomRow(rand.New(rand.NewPCG(3, 4)))
	row.Outcome, row.Took = Cancelled, time.Second
	row.Rates, _ = pricing.TypedRates{Input: "1", CacheRead: "0", Output: "2"}.Parse() // 0 and blank must stay apart
	row.Estimate, row.Reference = new(row.List.Neg()), Counterfactual{Model: "unpriced"}
	row.Floor, row.Class, row.Cache, row.Removed = Counterfactual{row.Labels[Model], &row.Cost}, "flex", CacheJoined, 7
	for i := range 20 { // more texts than can be echoed
		row.Attempts = append(row.Attempts, Attempt{Model: fmt.Sprint("m", i%18), Reason: strings.Repeat("é", 9*i), Row: NewID(epoch), Cost: row.Cost, HTTPStatus: 502})
	}
	commitAll(t, l, []*Row{row})
	var got []*Row
	for row := range l.Rows(Filter{}) {
		got = append(got, row)
	}
	if diff := cmp.Diff([]*Row{row}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAMillionTinyCostsSumExactly(t *testing.T) {
	row := Row{Outcome: Answered}
	row.Rates, _ = pricing.TypedRates{Input: "0.1", Output: "0"}.Parse()
	row.Price(pricing.Tokens{Fresh: 1}, Computed)
	var sum sums
	for range 1_000_000 {
		sum.add(row.share())
	}
	if got := sum.totals().Cost; got.String() != "0.1" {
		t.Errorf("got %s", got)
	}
}

func TestAFloodOfRefusalsIsCountedButNotListed(t *testing.T) {
	l := open(t, storetest.New(t))
	for i := range 1000 {
		_ = l.Commit(&Row{ID: NewID(epoch.Add(time.Duration(i))), Outcome: Refused, Labels: Labels{Client: "noisy"}})
	}
	_ = l.Close()
	listed := 0
	for range l.Rows(Filter{}) {
		listed++
	}
	if sum, _ := l.Totals(Filter{}); listed != refusalsListed || sum.Refused != 1000 || sum.Requests != 0 {
		t.Errorf("%d rows, totals %+v", listed, sum)
	}
}

func TestRowsOutliveAFullDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := storetest.New(t)
		l := open(t, db)
		db.MaxSize, db.AllocSize = 1, 0
		r := rand.New(rand.NewPCG(5, 6))
		var want Totals
		for l.Err() == nil {
			row := randomRow(r)
			row.Outcome = Answered
			want.Add(new(row.Totals()))
			if err := l.Commit(row); (err == nil) != (l.Err() == nil) || want.Requests > 1e5 {
				t.Fatalf("Commit says %v and Err says %v", err, l.Err())
			}
		}
		_ = db.Update(func(*store.Tx) error { db.MaxSize = 0; return nil })
		time.Sleep(2 * retryInterval)
		got, _ := l.Totals(Filter{})
		if diff := cmp.Diff(want, got); l.Err() != nil || diff != "" {
			t.Errorf("after space returned: %v\n%s", l.Err(), diff)
		}
	})
}

func TestASlowReaderOfRowsHoldsNoTransactionOpen(t *testing.T) {
	db, r := storetest.New(t), rand.New(rand.NewPCG(7, 8))
	l, rows := open(t, db), make([]*Row, 3000)
	for i := range rows {
		rows[i] = randomRow(r)
		rows[i].Outcome = Answered
	}
	commitAll(t, l, rows)
	read := 0
	for range l.Find(Filter{}, "", ID{}) {
		read++
		if db.Stats().OpenTxN > 0 {
			t.Fatalf("a transaction is open at row %d", read)
		}
	}
	if read != len(rows) {
		t.Errorf("read %d rows", read)
	}
}

func TestAnExportCountsRequestsAsReportsDo(t *testing.T) {
	l, r := open(t, storetest.New(t)), rand.New(rand.NewPCG(9, 10))
	rows := []*Row{randomRow(r), randomRow(r), randomRow(r)}
	for _, row := range rows {
		row.Outcome = Answered
	}
	rows[0].Own, rows[1].Superseded = true, true
	commitAll(t, l, rows)
	var file strings.Builder
	format, _ := sheet.ParseFormat("format", "jsonl")
	if err := l.Export(sheet.NewWriter(&file, format), Filter{}, ""); err != nil || strings.Count(file.String(), `"requests":1`) != 1 {
		t.Errorf("%v: %s", err, &file)
	}
}
