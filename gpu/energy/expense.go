package energy

import (
	"math"
	"time"

	"github.com/shopspring/decimal"
)

const (
	// places is the decimal places of a dollar to which a quotient is rounded.
	places            = 9
	millijoulesPerKWh = 3_600_000_000
	year              = 8766 * time.Hour // 365.25 days
	// slack is the time that may go unmeasured, as in a restart, before a range is partial.
	slack = time.Minute
)

// Expense is what the machine cost to own and run over a range of time.
type Expense struct {
	// From and To are the range, cut to the time since the hardware's start or the first reading, and up to now.
	From time.Time `json:"from"`
	To   time.Time `json:"to"`

	Millijoules     int64 `json:"energy_millijoules"`
	MeasuredSeconds int64 `json:"measured_seconds"`
	Partial         bool  `json:"partial" doc:"Some of the range has no readings, so its energy and electricity are left out. Its hardware cost is not."`

	// The amounts are all nil or none is.
	Electricity *decimal.Decimal `json:"electricity_cost"`
	Hardware    *decimal.Decimal `json:"hardware_cost"`
	Total       *decimal.Decimal `json:"total_cost"`
	Cause       string           `json:"cause,omitempty" doc:"Why the amounts are not known."`
}

// Expense gives the hardware and power cost of [from, to). A zero time leaves that end open.
func (m *Meter) Expense(from, to, now time.Time) (Expense, error) {
	b, err := m.bill(from, to, now)
	return b.Expense, err
}

// bill is an Expense with what it was worked out from.
type bill struct {
	Expense
	asked span
	used  hour
	// unmeasured is the time with no readings, in milliseconds.
	unmeasured int64
}

func (m *Meter) bill(from, to, now time.Time) (b bill, err error) {
	figures := m.Figures().Value
	b.asked = span{max(from.UnixMilli(), 0), math.MaxInt64}
	if !to.IsZero() {
		b.asked.To = to.UnixMilli()
	}
	var first time.Time
	b.used, first = m.sum(b.asked)
	if len(b.used.Spans) == 0 {
		b.From = from
		b.To = to
		b.Cause = "there are no GPU energy readings in this range"
		return b, nil
	}
	bought := first
	if figures != nil && !figures.InService.IsZero() {
		bought = figures.InService
	}
	owned := b.asked.within(span{min(first.UnixMilli(), bought.UnixMilli()), now.UnixMilli()})
	total := b.used.total()
	b.unmeasured = max(owned.length()-total.Millis, 0)
	b.From = time.UnixMilli(owned.From).In(now.Location())
	b.To = time.UnixMilli(owned.To).In(now.Location())
	b.Millijoules = total.Millijoules
	b.MeasuredSeconds = total.Millis / 1000
	b.Partial = b.unmeasured > slack.Milliseconds()
	if figures == nil {
		b.Cause = "the electricity price and the hardware's price and lifetime have not been entered"
		return b, nil
	}
	lifetime := figures.LifetimeYears.Mul(decimal.NewFromInt(year.Milliseconds())).IntPart()
	aged := owned.within(span{bought.UnixMilli(), bought.UnixMilli() + lifetime}).length()
	b.Electricity = new(portion(figures.Electricity, total.Millijoules, millijoulesPerKWh))
	b.Hardware = new(portion(figures.HardwarePrice, aged, lifetime))
	b.Total = new(b.Electricity.Add(*b.Hardware))
	return b, nil
}

// portion is amount × part ÷ whole.
func portion(amount decimal.Decimal, part, whole int64) decimal.Decimal {
	return amount.Mul(decimal.NewFromInt(part)).DivRound(decimal.NewFromInt(whole), places)
}
