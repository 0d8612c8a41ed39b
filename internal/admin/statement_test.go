package admin_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/base/problem"
	"launchpad/internal/store/setting"
	"launchpad/meter"
	"launchpad/pricing"
)

// spend records a request that costs some dollars.
func (b *box) spend(t *testing.T, at time.Time, labels meter.Labels, dollars string) {
	row := &meter.Row{ID: meter.NewID(at), Outcome: meter.Answered, Labels: labels, Rates: pricing.Rates{Input: decimal.RequireFromString(dollars)}}
	row.Price(pricing.Tokens{Fresh: 1_000_000}, meter.Computed)
	if err := b.Ledger.Commit(row); err != nil {
		t.Fatal(err)
	}
}

// lastMonth fills last month and its two edges, and returns when this month began.
func (b *box) lastMonth(t *testing.T) time.Time {
	must(b.service.CreateTeam(b.root, "Payments", access.TeamSettings{CostCentre: " =CC-100 "}))
	must(b.service.CreateTeam(b.root, "Search", access.TeamSettings{}))
	end, _ := meter.Month.Period(time.Now(), b.Zone)
	start, _ := meter.Month.Period(end.Add(-1), b.Zone)
	local := func(team, traffic string) meter.Labels {
		return meter.Labels{meter.Team: team, meter.Client: "ci", meter.Model: "coder", meter.Place: meter.Local, meter.Traffic: traffic}
	}
	external := meter.Labels{meter.Team: "Payments", meter.Client: "ci", meter.Model: "lab/big", meter.Provider: "lab", meter.Place: meter.External, meter.Traffic: meter.Production}
	b.spend(t, start.Add(-time.Second), local("Payments", meter.Production), "500")
	b.spend(t, start, local("Payments", meter.Production), "1.004")
	b.spend(t, start.Add(time.Hour), external, "20.003")
	b.spend(t, start.Add(time.Hour), local("", meter.Demo), "7")
	b.spend(t, start.Add(2*time.Hour), local("", meter.Production), "0.5")
	b.spend(t, end.Add(-time.Second), local("Search", meter.Production), "3.001")
	b.spend(t, end, local("Search", meter.Production), "900")
	return end
}

func (b *box) statementCSV(t *testing.T, who admin.Principal) string {
	var file strings.Builder
	if err := must(b.service.ExportStatement(who, admin.StatementQuery{})).Write(&file); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestLastMonthsStatementAddsUpAndOutlivesItsRowsAndItsTeams(t *testing.T) {
	b := newBox(t)
	b.lastMonth(t)
	s := must(b.service.Statement(b.root, admin.StatementQuery{}))
	if got := s.Total.Amount.String() + " " + s.Total.Local.String() + " " + s.Total.External.String() + " " + s.Total.Cost.String(); got != "24.51 4.51 20 24.508" {
		t.Errorf("the total, local, external and exact amounts are %s", got)
	}
	if len(s.CostCentres) != 2 || s.CostCentres[0].Name != "=CC-100" || s.CostCentres[0].Amount.String() != "21.01" || len(s.Teams) != 3 {
		t.Errorf("the cost centres are %+v", s.CostCentres)
	}
	if !s.Ended || len(s.Notes) != 1 || !strings.Contains(s.Notes[0], "$7.00") {
		t.Errorf("the notes are %q", s.Notes)
	}
	before := b.statementCSV(t, b.root)
	if want := s.LastDay + ",Asia/Tokyo,'=CC-100,Payments,external,lab,lab/big,1,0,1000000,0,0,0,USD,20,20.003\n"; !strings.Contains(before, want) {
		t.Errorf("want %q in:\n%s", want, before)
	}
	if own := b.statementCSV(t, b.root.LimitedTo("search")); strings.Count(own, "\n") != 2 || strings.Contains(own, "Payments") {
		t.Errorf("a lead's statement is:\n%s", own)
	}

	must(b.service.SetRetention(b.root, setting.Any, 1))
	if err := b.Ledger.Expire(t.Context(), time.Now()); err != nil || must(b.Ledger.Retention()).ExpiredBefore.IsZero() {
		t.Fatalf("no row has expired: %v", err)
	}
	if err := b.service.DeleteTeam(b.root, setting.Any, "Payments"); err != nil {
		t.Fatal(err)
	}
	if after := b.statementCSV(t, b.root); after != before {
		t.Errorf("it was:\n%s\nand is now:\n%s", before, after)
	}
	for _, bad := range []admin.StatementQuery{{Month: "2026-13"}, {Month: "2999-01"}, {Month: "December"}, {Team: "Paymnets"}} {
		if _, err := b.service.Statement(b.root, bad); !problem.Is(err, problem.KindInvalid) {
			t.Errorf("%+v: %v", bad, err)
		}
	}
}

func TestAPastMonthKeepsTheCostCentreThatItHad(t *testing.T) {
	b := newBox(t)
	must(b.service.CreateTeam(b.root, "Payments", access.TeamSettings{CostCentre: "old"}))
	between := time.Now().Add(time.Millisecond)
	time.Sleep(time.Until(between.Add(time.Millisecond)))
	must(b.service.UpdateTeam(b.root, setting.Any, "payments", access.TeamSettings{CostCentre: "new"}))
	for at, want := range map[time.Time]string{between: "old", between.Add(time.Hour): "new", between.Add(-time.Hour): "new"} {
		if got := must(access.CostCentresAt(b.DB, at))["payments"]; got != want {
			t.Errorf("at %s the cost centre is %q, not %q", at, got, want)
		}
	}
}

func TestAReportTakesTwoDimensions(t *testing.T) {
	b := newBox(t)
	b.lastMonth(t)
	for _, by := range [][]string{{"team,place"}, {"team", "place"}} {
		usage := must(b.service.Usage(b.root, must(b.service.ParseUsage(b.root, url.Values{"by": by}))))
		for _, group := range usage.Groups {
			var sum meter.Totals
			for _, part := range usage.Within(meter.Team, group.Value) {
				sum.Add(&part.Totals)
			}
			if !sum.Cost.Equal(group.Cost) || sum.Requests != group.Requests {
				t.Errorf("the parts of %q come to %s, not %s", group.Value, sum.Cost, group.Cost)
			}
		}
		if len(usage.Groups) != 3 || len(usage.Pairs) != 4 {
			t.Errorf("%d groups and %d pairs", len(usage.Groups), len(usage.Pairs))
		}
	}
	if _, err := b.service.ParseUsage(b.root, url.Values{"by": {"team,model,key"}}); !problem.Is(err, problem.KindInvalid) {
		t.Errorf("three dimensions: %v", err)
	}
}
