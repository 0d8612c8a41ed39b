package meter_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"launchpad/internal/base/sheet"
	"launchpad/internal/store"
	"launchpad/internal/store/storetest"
	"launchpad/meter"
	"launchpad/pricing"
)

func void(l *meter.Ledger, id meter.ID, reason string) error {
	return l.Void(id, "ada", reason, noon, func(*store.Tx, *meter.Row) error { return nil })
}

func TestAVoidRowStaysButItsTokensAndMoneyLeave(t *testing.T) {
	l := open(t, storetest.New(t), noon.Location())
	kept := request(hosted, turn)
	kept.Compare(frontier, frontier, []meter.NamedPrice{hosted})
	commit(t, l, kept)
	before := must(l.Report(meter.Query{}))
	wild := request(hosted, pricing.Tokens{Fresh: 10, Output: 1_000_000}, func(r *meter.Row) {
		r.Clamped = true
		r.Overhead = *dollars("0.5")
		r.Estimate = dollars("0.01")
	})
	wild.Compare(frontier, frontier, []meter.NamedPrice{hosted})
	commit(t, l, wild)

	if err := void(l, wild.ID, " the engine\nmiscounted "); err != nil {
		t.Fatal(err)
	}
	after := must(l.Report(meter.Query{}))
	if diff := cmp.Diff(before.Savings, after.Savings); diff != "" {
		t.Errorf("the savings still have the row:\n%s", diff)
	}
	has(t, after.Totals, map[string]string{"requests": "2", "void_requests": "1", "output_tokens": "60", "estimated_cost": "0.00024"})
	receipts, _, _ := l.Receipts(meter.Filter{}, "void", meter.ID{}, 10)
	has(t, receipts, map[string]string{
		"#": "1", "0.clamped": "true", "0.output_tokens": "0", "0.estimated_cost": "0", "0.missing.on_box_savings": "the request is void",
		"0.void.by": "ada", "0.void.time": "2027-01-01T12:00:00Z", "0.void.reason": "the engine miscounted",
		"0.void.output_tokens": "1000000", "0.void.estimated_cost": "0.6000015", "0.void.overhead": "0.5",
	})
	var export bytes.Buffer
	if err := l.Export(sheet.NewWriter(&export, sheet.JSONLines), meter.Filter{}, "void"); err != nil {
		t.Fatal(err)
	}
	got := gjson.Get(export.String(), "[output_tokens,estimated_cost,clamped,void,voided_by,void_reason]").Raw
	if want := `[0,"0",true,true,"ada","the engine miscounted"]`; got != want {
		t.Errorf("the export has %s, want %s", got, want)
	}
}

func TestARowThatCannotBeVoidedIsLeftAlone(t *testing.T) {
	l := open(t, storetest.New(t), noon.Location())
	row, twice, running := request(hosted, turn), request(hosted, turn), request(hosted, turn)
	commit(t, l, row, twice)
	if err := errors.Join(l.Begin(running), void(l, twice.ID, "once")); err != nil {
		t.Fatal(err)
	}
	for want, err := range map[string]error{
		"already void: ada":   void(l, twice.ID, "twice"),
		"still running":       void(l, running.ID, "too soon"),
		"there is no request": void(l, meter.NewID(noon), "who?"),
		"is required":         void(l, row.ID, " \n"),
		"at most 500":         void(l, row.ID, strings.Repeat("é", 501)),
		"plain text":          void(l, row.ID, "\x1b[2J"),
		"no audit":            l.Void(row.ID, "ada", "why not", noon, func(*store.Tx, *meter.Row) error { return errors.New("no audit") }),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	has(t, must(l.Totals(meter.Filter{})), map[string]string{"void_requests": "1", "estimated_cost": "0.00024"})
}

func TestVoidingAnEarlierAttemptTakesItOffItsRequestsReceipt(t *testing.T) {
	l := open(t, storetest.New(t), noon.Location())
	earlier, last := retried(frontier)
	commit(t, l, earlier, last)
	if err := void(l, earlier.ID, "refunded"); err != nil {
		t.Fatal(err)
	}
	delta := last.List.Sub(*last.Estimate).String()
	has(t, must(l.Receipt(last.ID)), map[string]string{"estimated_cost": last.Cost.String(), "attempts.0.estimated_cost": "0", "delta": delta})
	has(t, must(l.Report(meter.Query{})), map[string]string{"Totals.estimated_cost": last.Cost.String(), "accuracy.delta": delta})
}

func TestAVoidRowIsNotPricedLater(t *testing.T) {
	l := open(t, storetest.New(t), noon.Location())
	row := request(meter.NamedPrice{Model: frontier.Model}, turn)
	commit(t, l, row)
	if err := void(l, row.ID, "a mistake"); err != nil {
		t.Fatal(err)
	}
	priced := must(l.Reconcile(t.Context(), func(string) pricing.Price { return frontier.Price }))
	if sum := must(l.Totals(meter.Filter{})); priced != 0 || sum.Pending != 0 || !sum.Cost.IsZero() {
		t.Errorf("%d rows were priced, and the totals are %+v", priced, sum)
	}
}
