package browser_test

import (
	"log/slog"
	"net/http"
	"testing"
	"time"

	"launchpad/internal/ops/alerts"
	"launchpad/internal/ops/health"
	"launchpad/internal/store"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/test/harness"
)

func TestAFailedModelSaysWhenItIsTriedAgain(t *testing.T) {
	d := harness.New(t, `models: [{name: coder, engine: command, command: [sh, -c, "echo Found no NVIDIA driver; exit 1", "{port}"]}]`)
	d.Launch()
	b := openTab(t, d)
	b.setPassword(b.SetupLink())
	harness.Eventually(t, "the model has failed", func() bool {
		return b.Admin(http.MethodGet, "/models/coder", nil).Get("state").Str == "failed"
	})
	for _, path := range []string{"/models", "/models/coder"} {
		b.visit(path)
		b.awaits("Next try in")
		b.inspect("failed" + path)
	}
}

func TestAClampedReceiptIsVoided(t *testing.T) {
	d := newDaemon(t)
	id := seedClampedRow(t, d.StateDir)
	b := launch(t, d)
	b.setPassword(b.SetupLink())
	b.visit("/requests/" + id)
	b.sees("Clamped")
	b.inspect("receipt-clamped")
	b.open("Void request")
	b.fill("Reason", "a test run")
	b.press("Void request")
	b.sees("Voided by admin", "a test run", "costs nothing and saves nothing")
	b.inspect("receipt-void")
}

// seedClampedRow writes one clamped request to a daemon's ledger before it starts, and returns its ID.
func seedClampedRow(t *testing.T, stateDir string) string {
	db := must(store.Open(stateDir))
	defer db.Close()
	ledger := must(meter.Open(db, slog.Default(), time.UTC))
	defer ledger.Close()
	book := must(pricing.OpenBook(db, must(pricing.HostedDefaults(pricing.TypedRates{}))))
	own := meter.NamedPrice{Model: "coder", Price: book.Price("coder")}
	comparison := meter.NamedPrice{Model: pricing.DefaultComparison, Price: book.Price(pricing.DefaultComparison)}

	row := &meter.Row{ID: meter.NewID(time.Now()), Outcome: meter.Answered, Clamped: true}
	row.Labels[meter.Client] = "ci"
	row.Labels[meter.Model] = "coder"
	row.Bill(own.Price, pricing.Tokens{Fresh: 400, CacheRead: 9600, Output: 60}, meter.Computed)
	row.Compare(comparison, own, nil)
	if err := ledger.Commit(row); err != nil {
		t.Fatal(err)
	}
	return row.ID.String()
}

// A fault must last a minute to raise an alert, so this test stores its alerts beforehand.
func TestAHealthAlertLeadsToItsFault(t *testing.T) {
	d := newDaemon(t)
	concern := health.Concern{
		Check: "engine", Severity: health.Critical, Page: "/models/coder", Fix: "load the NVIDIA driver",
		Subject: "coder", Text: "has failed, and its requests are refused: no GPU was found.",
	}
	seedAlerts(t, d.StateDir,
		alerts.Event{ID: "a", Type: alerts.FaultBegan, Time: time.Now().Add(-time.Hour), Message: concern.Sentence(), Concern: &concern},
		alerts.Event{ID: "b", Type: alerts.FaultEnded, Time: time.Now(), Message: "This is over: " + concern.Sentence(), Concern: &concern})
	b := launch(t, d)
	b.setPassword(b.SetupLink())
	b.visit("/clients?view=alerts")
	b.sees("Critical", "Recovered", "Fix: load the NVIDIA driver.")
	b.inspect("alerts-health")
	b.press("coder")
	b.sees("The config file declares this model")
}

func seedAlerts(t *testing.T, stateDir string, events ...alerts.Event) {
	db := must(store.Open(stateDir))
	defer db.Close()
	for _, event := range events {
		alert := alerts.Alert{Event: event, Delivery: alerts.Delivery{State: alerts.NotSent}}
		err := store.Update(db, func(tx *store.Tx) error { return store.Table[alerts.Alert]("alerts").Put(tx, alert.ID, alert) })
		if err != nil {
			t.Fatal(err)
		}
	}
}
