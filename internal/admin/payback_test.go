package admin

import (
	"fmt"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/gpu/energy"
	"launchpad/meter"
)

func TestFullyLoadedSavingsCountTheMachinesCostOnce(t *testing.T) {
	dollars := func(n int64) *decimal.Decimal { return new(decimal.NewFromInt(n)) }
	start := time.Now()
	expense := energy.Expense{From: start, To: start.Add(73 * 24 * time.Hour), Electricity: dollars(100), Hardware: dollars(1900), Total: dollars(2000)}
	usage := Usage{Groups: []meter.Group{{Value: meter.Local, Totals: meter.Totals{Cost: *dollars(300)}}, {Value: meter.External, Totals: meter.Totals{Cost: *dollars(999)}}}}
	usage.Savings = meter.Savings{OnBox: dollars(4800), Net: dollars(500)}

	l := FullyLoaded{Expense: expense}
	l.compare(usage, *dollars(30_000))
	// A fifth of a year earns 5,100 less 100 of electricity.
	if got := fmt.Sprint(l.Avoided, l.OnBox, l.Net, *l.Return, *l.PaybackMonths); got != "5100 3100 -1500 155 14.4" {
		t.Errorf("got %s", got)
	}
	usage.Savings.OnBox, l = dollars(-250), FullyLoaded{Expense: expense}
	l.compare(usage, *dollars(30_000))
	if l.PaybackMonths != nil || l.PaybackMissing == "" {
		t.Errorf("a box that does not cover its power: %+v", l)
	}
}
