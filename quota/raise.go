package quota

import (
	"time"

	"github.com/shopspring/decimal"
)

// Raise adds to a limit's amount for a while. Several raises that end at
// different times make a chain, which steps down. A Raise is never changed, and nil is none.
type Raise struct {
	By    decimal.Decimal `json:"by" doc:"The sum of all the raises that are in force."`
	Until time.Time       `json:"until" doc:"When the first of them ends."`
	Then  *Raise          `json:"then,omitempty" doc:"What is left after that, if another lasts longer."`
}

// At returns the part of the chain that is in force at now.
func (r *Raise) At(now time.Time) *Raise {
	for r != nil && !now.Before(r.Until) {
		r = r.Then
	}
	return r
}

// Plus returns the chain with one more raise. Each of the others keeps its amount and its end.
func (r *Raise) Plus(by decimal.Decimal, until time.Time) *Raise {
	switch {
	case r == nil:
		return &Raise{By: by, Until: until}
	case until.Before(r.Until):
		return &Raise{By: r.By.Add(by), Until: until, Then: r}
	case until.Equal(r.Until):
		return &Raise{By: r.By.Add(by), Until: until, Then: r.Then}
	}
	return &Raise{By: r.By.Add(by), Until: r.Until, Then: r.Then.Plus(by, until)}
}

// Steps lists the chain, the first to end first.
func (r *Raise) Steps() (steps []*Raise) {
	for ; r != nil; r = r.Then {
		steps = append(steps, r)
	}
	return steps
}
