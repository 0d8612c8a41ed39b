package quota

import (
	"errors"

	"github.com/shopspring/decimal"

	"launchpad/meter"
	"launchpad/pricing"
)

// MinLoweredCap is the least that an output cap is lowered to. A shorter
// answer would mostly be cut off, and agents then send more requests.
const MinLoweredCap = 4096

// Claim is the most that a request can use.
type Claim struct {
	Labels meter.Labels
	Rates  pricing.Rates
	// Prompt is an upper bound on the prompt's tokens, and Estimate their likely number.
	Prompt, Estimate int64
	// Final says that no tighter bound on the prompt can be had.
	Final   bool
	Output  int64 // the cap on each choice
	Choices int64
	// Fee is what the request can cost besides its tokens, as for web searches.
	Fee decimal.Decimal
	// Part marks a further step of a request that has a hold already, and so is no request of its own.
	Part bool
	// Unbounded names a part of the request whose cost has no upper bound.
	Unbounded string
	// Unpriced says that the model has no rates, which is not the same as free.
	Unpriced bool
}

// Least is the claim of the smallest request that there could be, for when a request's size cannot be known yet.
func (c Claim) Least() Claim {
	c.Prompt = 1
	c.Estimate = 1
	c.Output = min(c.Output, 1)
	c.Choices = 1
	c.Fee = decimal.Zero
	return c
}

func (c *Claim) client() string { return c.Labels[meter.Client] }

// leastOutput is the lowest cap that the claim may be given.
func (c *Claim) leastOutput() int64 { return min(c.Output, MinLoweredCap) }

// The two ways in which a claim is neither held nor refused.
var (
	ErrCountPrompt = errors.New("the bound on the prompt does not fit a limit; count it and try again")
	ErrContended   = errors.New("other requests' holds are in the way")
)

// demand is what a claim takes from one limit: a fixed part, and a part for each token of the output cap.
type demand struct{ fixed, perToken decimal.Decimal }

// at is the demand with that output cap.
func (d demand) at(outputCap int64) decimal.Decimal {
	return d.fixed.Add(d.perToken.Mul(decimal.NewFromInt(outputCap)))
}

// affords is the greatest output cap that fits in room, which must hold d.fixed.
func (d demand) affords(room decimal.Decimal) int64 {
	tokens, _ := room.Sub(d.fixed).QuoRem(d.perToken, 0)
	return tokens.IntPart()
}

// demandOn works out the claim's worst case. A minute limit holds the likely
// prompt alone, and carries the output as a debt.
func (c *Claim) demandOn(l *Limit) demand {
	prompt := c.Prompt
	choices := c.Choices
	if l.paces() {
		prompt = c.Estimate
		choices = 0
	}
	switch l.Dimension {
	case Tokens:
		return demand{decimal.NewFromInt(prompt), decimal.NewFromInt(choices)}
	case Cost:
		input := c.Rates.Input
		if l.Basis != ListPrice {
			input = c.Rates.DearestInput(c.Labels[meter.Provider] != "")
		}
		fixed := pricing.Charge(prompt, input)
		if !c.Fee.IsZero() {
			fixed = fixed.Add(c.Fee)
		}
		return demand{fixed, pricing.Charge(choices, c.Rates.Output)}
	}
	if c.Part {
		return demand{}
	}
	return demand{fixed: decimal.NewFromInt(1)}
}
