package energy

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/shopspring/decimal"

	"launchpad/meter"
	"launchpad/pricing"
)

// Below these, the edges of a few requests would outweigh what was measured.
const (
	minBusySeconds = 60
	minTokens      = 10_000
)

const million = 1_000_000

// ModelCost is one model's part of an Expense.
type ModelCost struct {
	Model       string         `json:"model"`
	Tokens      pricing.Tokens `json:"tokens" doc:"Those served while energy was measured."`
	BusySeconds int64          `json:"busy_seconds"`
	Busy        CostShare      `json:"busy" doc:"While it had requests."`
	Idle        CostShare      `json:"idle" doc:"While it was loading, or loaded with none."`
	Total       CostShare      `json:"total"`

	PerMillion *PerMillion    `json:"per_million_tokens,omitempty" doc:"Prompt and output tokens count alike."`
	Suggested  *pricing.Rates `json:"suggested_rates,omitempty" doc:"The rates at which these tokens would have paid the total."`
	Cause      string         `json:"cause,omitempty" doc:"Why there are no figures per million tokens."`
}

// PerMillion is what a million of a model's tokens took.
type PerMillion struct {
	Busy  UnitCost `json:"busy"`
	Idle  UnitCost `json:"idle"`
	Total UnitCost `json:"total"`
}

// UnitCost is a CostShare for each million tokens.
type UnitCost struct {
	Joules decimal.Decimal  `json:"joules"`
	Cost   *decimal.Decimal `json:"cost"`
}

// rate works out the figures per token, or says why it cannot.
func (c *ModelCost) rate() {
	count := c.Tokens.Prompt() + c.Tokens.Output
	work := meter.Work(c.Tokens)
	if c.BusySeconds < minBusySeconds || count < minTokens {
		c.Cause = fmt.Sprintf("not enough readings: %d of %d seconds of work, and %s of %s tokens",
			min(c.BusySeconds, minBusySeconds), minBusySeconds, humanize.Comma(min(count, minTokens)), humanize.Comma(minTokens))
		return
	}
	unit := func(s CostShare) UnitCost {
		u := UnitCost{Joules: portion(decimal.New(s.Millijoules, -3), million, count).Round(3)}
		if s.Cost != nil {
			u.Cost = new(portion(*s.Cost, million, count))
		}
		return u
	}
	busy := unit(c.Busy)
	idle := unit(c.Idle)
	c.PerMillion = &PerMillion{busy, idle, UnitCost{Joules: busy.Joules.Add(idle.Joules)}}
	if c.Total.Cost == nil {
		return
	}
	c.PerMillion.Total.Cost = new(busy.Cost.Add(*idle.Cost))
	rate := func(t pricing.Tokens) decimal.Decimal {
		return Significant(portion(*c.Total.Cost, meter.Work(t), work))
	}
	c.Suggested = &pricing.Rates{
		Input:     rate(pricing.Tokens{Fresh: million}),
		CacheRead: new(rate(pricing.Tokens{CacheRead: million})),
		Output:    rate(pricing.Tokens{Output: million}),
	}
}

// Significant rounds a measured rate to the three digits that mean something.
func Significant(rate decimal.Decimal) decimal.Decimal {
	return rate.Round(3 - int32(rate.NumDigits()) - rate.Exponent())
}
