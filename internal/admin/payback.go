package admin

import (
	"maps"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/gpu/energy"
	"launchpad/meter"
)

// FullyLoaded sets both kinds of savings against what the machine cost over
// the same time. A nil figure is unknown.
type FullyLoaded struct {
	Expense energy.Expense `json:"expense"`
	Missing string         `json:"missing,omitempty" doc:"Why there are no figures."`

	Avoided *decimal.Decimal `json:"avoided_cost" doc:"What the requests that stayed on the box would have cost on the comparison model."`
	OnBox   *decimal.Decimal `json:"on_box" doc:"The avoided cost less hardware and power, which stand in for the estimated cost."`
	Net     *decimal.Decimal `json:"net" doc:"Net optimization savings less hardware and power."`
	Return  *float64         `json:"return_percent" doc:"on_box, in percent of hardware and power."`

	PaybackMonths  *float64 `json:"payback_months" doc:"A projection: how long the avoided cost, less electricity, takes to match the hardware's price."`
	PaybackMissing string   `json:"payback_missing,omitempty"`
}

func (s *Service) fullyLoaded(f meter.Filter) (l FullyLoaded, err error) {
	narrowed := maps.Clone(f.Where)
	delete(narrowed, meter.Traffic)
	if len(narrowed) > 0 || f.Teams != nil || f.Where[meter.Traffic] == meter.Demo {
		l.Missing = "hardware and power belong to the whole appliance, so they are set only against all of its traffic"
		return l, nil
	}
	l.Expense, err = s.energy.Expense(f.From, f.To, s.now())
	l.Missing = l.Expense.Cause
	if err != nil || l.Expense.Total == nil {
		return l, err
	}
	// Savings from before the machine's costs are known do not count.
	if hour, _ := meter.Hour.Period(l.Expense.From, s.zone); hour.After(f.From) {
		f.From = hour
	}
	u, err := s.usage(UsageQuery{Filter: f, By: new(meter.Place)})
	if err != nil {
		return l, err
	}
	if figures := s.energy.Figures().Value; figures != nil {
		l.compare(u, figures.HardwarePrice)
	}
	return l, nil
}

// compare fills in the figures, from the usage by place.
func (l *FullyLoaded) compare(u Usage, hardwarePrice decimal.Decimal) {
	spent := *l.Expense.Total
	if u.Savings.Net != nil {
		l.Net = new(u.Savings.Net.Sub(spent))
	}
	if u.Savings.OnBox == nil {
		l.PaybackMissing = u.Savings.OnBoxMissing
		return
	}
	avoided := *u.Savings.OnBox
	for _, place := range u.Groups {
		if place.Value != meter.External {
			avoided = avoided.Add(place.Cost)
		}
	}
	l.Avoided = &avoided
	l.OnBox = new(avoided.Sub(spent))
	if spent.IsPositive() {
		l.Return = new(l.OnBox.Shift(2).DivRound(spent, 1).InexactFloat64())
	}
	l.projectPayback(avoided, hardwarePrice)
}

func (l *FullyLoaded) projectPayback(avoided, hardwarePrice decimal.Decimal) {
	measuredFor := l.Expense.To.Sub(l.Expense.From).Truncate(time.Second)
	// The projection is for a year.
	earned := meter.Savings{OnBox: new(avoided.Sub(*l.Expense.Electricity))}.Project(measuredFor)
	switch {
	case earned.OnBox == nil:
		l.PaybackMissing = earned.Missing
	case !earned.OnBox.IsPositive():
		l.PaybackMissing = "at this pace the avoided cost does not cover the electricity"
	default:
		l.PaybackMonths = new(hardwarePrice.Mul(decimal.NewFromInt(12)).DivRound(*earned.OnBox, 1).InexactFloat64())
	}
}
