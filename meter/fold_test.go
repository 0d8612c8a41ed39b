package meter

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"launchpad/internal/store"
	"launchpad/internal/store/storetest"
	"launchpad/pricing"
)

// taggedRow is a request of one token whose three tags are as long as tags can be, and the same for the same n.
func taggedRow(at time.Time, outcome Outcome, n int) *Row {
	tag := fmt.Sprintf("%06d", n) + strings.Repeat("𝄞", 94)
	row := &Row{ID: NewID(at), Outcome: outcome}
	row.Labels = Labels{Client: "noisy", Model: "coder", Place: Local, Application: tag, Environment: tag, EndUser: tag}
	if outcome != Refused {
		row.Price(pricing.Tokens{Fresh: 1}, Computed)
	}
	return row
}

// rollupSize is how many sums the rollups have, and the bytes of their pages.
func rollupSize(t *testing.T, db *store.DB) (count, bytes int) {
	t.Helper()
	err := db.View(func(tx *store.Tx) error {
		stats := tx.Bucket(rollupBucket).Stats()
		count = stats.KeyN
		bytes = stats.LeafAlloc + stats.BranchAlloc
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return count, bytes
}

func wantBreakdownsToSumTo(t *testing.T, l *Ledger, requests, refusals int64) {
	t.Helper()
	for _, d := range Dimensions()[:Conversation] { // A breakdown by conversation has only the refusals that got rows.
		groups, total, err := l.Breakdown(Filter{}, d)
		var sum Totals
		for _, g := range groups {
			sum.Add(&g.Totals)
		}
		if err != nil || !cmp.Equal(sum, total) || sum.Requests != requests || sum.Refused != refusals {
			t.Errorf("by %s, the groups sum to %+v and the total is %+v: %v", d, sum, total, err)
		}
	}
}

func TestRefusalsAddNoRollupForTheirTagsAndFewForTheirModels(t *testing.T) {
	db := storetest.New(t)
	l := open(t, db)
	const refusals = 50_000
	var first *Row
	for n := range refusals {
		row := taggedRow(epoch.Add(time.Duration(n)*time.Millisecond), Refused, n)
		row.Labels[Model] = fmt.Sprint("far/made-up-", n)
		row.Labels[Place] = External
		if err := l.Commit(row); err != nil {
			t.Fatal(err)
		}
		if n == 0 {
			first = row
		}
	}
	_ = l.Close()

	// The first few models are kept, and all the others share the sums of a blank one.
	models, _, _ := l.Breakdown(Filter{}, Model)
	if kept := len(models) - 1; kept < 1 || kept > refusedModelAllowance/(2*sumSize) {
		t.Errorf("%d made-up models have sums of their own", kept)
	}
	if count, _ := rollupSize(t, db); count != len(models)*len(grains)*len(rollups) {
		t.Errorf("the rollups have %d sums, want one for each of %d models for the day and the hour", count, len(models))
	}
	wantBreakdownsToSumTo(t, l, 0, refusals)
	for _, d := range []Dimension{Application, Environment, EndUser, Model} {
		receipts, _, err := l.Receipts(Filter{Where: map[Dimension]string{d: first.Labels[d]}}, "refused", ID{}, 10)
		if err != nil || len(receipts) != 1 || receipts[0].Labels[d.String()] != first.Labels[d] {
			t.Errorf("a listed refusal is not found by its %s: %v, %v", d, receipts, err)
		}
	}
}

func TestARefusalIsSummedUnderATagThatIsInUseOrHasALimit(t *testing.T) {
	l := open(t, storetest.New(t))
	l.KeepLimitedTags(func(tag Dimension, value string) string {
		if tag == Application && strings.EqualFold(value, "limited") {
			return "limited"
		}
		return ""
	})
	commitAs := func(outcome Outcome, application string) {
		commitAll(t, l, []*Row{{ID: NewID(epoch), Outcome: outcome, Labels: Labels{Application: application}}})
	}
	commitAs(Answered, "used")
	for _, application := range []string{"used", "limited", "LIMITED", "new"} {
		commitAs(Refused, application)
	}
	_ = l.Close()
	for name, f := range map[string]Filter{"rollups": {}, "rows": {From: epoch, To: epoch.Add(time.Minute)}} {
		groups, _, _ := l.Breakdown(f, Application)
		refused := map[string]int64{}
		for _, g := range groups {
			refused[g.Value] = g.Refused
		}
		if diff := cmp.Diff(map[string]int64{"used": 1, "limited": 1, OtherTag: 2}, refused); diff != "" {
			t.Errorf("from the %s:\n%s", name, diff)
		}
	}
}

func TestAClientsTagsAddABoundedAmountEachDay(t *testing.T) {
	db := storetest.New(t)
	const values, hours = 1000, 8
	for hour := range hours {
		l := open(t, db) // A restart must not renew the allowance.
		rows := make([]*Row, values)
		for n := range rows {
			rows[n] = taggedRow(epoch.Add(time.Duration(hour)*time.Hour), Answered, n)
		}
		commitAll(t, l, rows)
		_ = l.Close()
	}
	_, bytes := rollupSize(t, db)
	t.Logf("the rollups take %d bytes", bytes)
	if bytes > 16<<20 {
		t.Errorf("the rollups take %d bytes", bytes)
	}

	l := open(t, db)
	l.KeepLimitedTags(func(tag Dimension, value string) string { return map[string]string{"capped": "Capped"}[value] })
	lateInTheDay := epoch.Add(23 * time.Hour)
	spent := taggedRow(lateInTheDay, Answered, -1)
	limited := taggedRow(lateInTheDay, Answered, -2)
	limited.Labels[Application] = "capped"
	limited.Labels[Model] = strings.Repeat("m", 500)
	otherClient := taggedRow(lateInTheDay, Answered, -3)
	otherClient.Labels[Client] = "quiet"
	nextDay := taggedRow(epoch.AddDate(0, 0, 1), Answered, -4)
	for row, want := range map[*Row]int64{spent: 0, limited: 1, otherClient: 1} {
		commitAll(t, l, []*Row{row})
		if got, _ := l.Totals(Filter{Where: map[Dimension]string{Application: row.Labels[Application]}}); got.Requests != want {
			t.Errorf("application %.6s has %d requests, want %d", row.Labels[Application], got.Requests, want)
		}
	}
	commitAll(t, l, []*Row{nextDay})
	if folded := foldedLabelsOf(t, db, nextDay.ID); folded != 0 {
		t.Errorf("labels %b were folded on the next day", folded)
	}
	if groups, _, _ := l.Breakdown(Filter{From: epoch, To: epoch.Add(time.Hour)}, EndUser); len(groups) != values {
		t.Errorf("the first hour has %d end users, want all %d", len(groups), values)
	}

	// Voiding takes a folded row out of the sums that it went into.
	if err := l.Void(spent.ID, "admin", "a test", epoch, noAudit); err != nil {
		t.Fatal(err)
	}
	wantBreakdownsToSumTo(t, l, values*hours+4, 0)
	if got, _ := l.Totals(Filter{Where: map[Dimension]string{Application: OtherTag}}); got.Voided != 1 || got.Fresh != got.Requests-1 {
		t.Errorf("after the void, the other applications have %+v", got)
	}
}

func noAudit(*store.Tx, *Row) error { return nil }

// A client that hangs up leaves a row before the provider has said that it has no such model.
func TestMadeUpModelsOfCancelledRequestsAddABoundedAmount(t *testing.T) {
	db := storetest.New(t)
	l := open(t, db)
	rows := make([]*Row, 3000)
	for n := range rows {
		model := fmt.Sprint("far/", n, strings.Repeat("m", 1000))
		rows[n] = &Row{ID: NewID(epoch), Outcome: Cancelled, Labels: Labels{Client: "noisy", Model: model, Provider: "far", Place: External}}
		rows[n].Bill(pricing.Price{}, pricing.Tokens{Fresh: 1}, Estimated)
	}
	commitAll(t, l, rows)
	if count, _ := rollupSize(t, db); count > 8000 {
		t.Errorf("the rollups have %d sums", count)
	}
	wantBreakdownsToSumTo(t, l, int64(len(rows)), 0)
}

func TestATokenCountDoesNotVouchForItsModel(t *testing.T) {
	l := open(t, storetest.New(t))
	count := &Row{Labels: Labels{Model: "far/made-up", Place: External}, Own: true, Outcome: Answered}
	if l.mustKeep(count, Model) {
		t.Error("every name that a client has counted would have sums of its own")
	}
}
