// Package quota holds each client to its limits.
//
// A request is checked on arrival, held for its worst case when its turn
// comes, and settled for what it used. A counter is never stored apart from
// the ledger: it is the sum of the ledger's rollups, kept current in memory.
package quota

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/shopspring/decimal"

	"launchpad/internal/base/problem"
	"launchpad/meter"
	"launchpad/pricing"
)

// Dimension is what a limit counts.
type Dimension string

// The dimensions.
const (
	Cost        Dimension = "cost"
	Tokens      Dimension = "tokens" // the whole prompt plus output
	Requests    Dimension = "requests"
	Concurrency Dimension = "concurrency" // has no window
)

// Action is what a limit does when it is reached.
type Action string

// The actions.
const (
	Block Action = "block"
	Warn  Action = "warn"
)

// Basis is which of a request's two prices a cost limit counts.
type Basis string

// The bases.
const (
	EstimatedCost Basis = "estimated"
	ListPrice     Basis = "list"
)

// Limit caps one dimension of its owner's usage. Make one with TypedLimit.Parse.
type Limit struct {
	Target    Target          `json:"target"`
	Dimension Dimension       `json:"dimension"`
	Window    meter.Window    `json:"window,omitempty"`
	Amount    decimal.Decimal `json:"amount"`
	Action    Action          `json:"action"`
	Basis     Basis           `json:"basis,omitempty"`
	Raise     *Raise          `json:"raise,omitempty"`
	// From is Team or Appliance for a limit that a client inherits.
	From Scope `json:"from,omitempty" enum:"team,appliance" doc:"Whose policy gives the client this limit. Left out for a limit of its own."`
}

// TypedLimit is a limit as someone wrote it. Target, action and basis may be left out.
type TypedLimit struct {
	Target    string `json:"target,omitempty"`
	Dimension string `json:"dimension"`
	Window    string `json:"window,omitempty"`
	Amount    string `json:"amount"`
	Action    string `json:"action,omitempty"`
	Basis     string `json:"basis,omitempty"`
}

// Parse reads the limit. Its error names the field.
func (t TypedLimit) Parse() (l Limit, err error) {
	l.Target, err = ParseTarget(t.Target)
	if err != nil {
		return l, err
	}
	l.Dimension, err = oneOf("dimension", t.Dimension, Cost, Tokens, Requests, Concurrency)
	if err != nil {
		return l, err
	}
	if l.Dimension != Concurrency {
		l.Window, err = oneOf("window", t.Window, meter.Windows...)
		if err != nil {
			return l, err
		}
	}
	l.Amount, err = l.Dimension.ParseAmount("amount", t.Amount)
	if err != nil {
		return l, err
	}
	if l.Dimension == Cost {
		l.Basis, err = oneOf("basis", cmp.Or(t.Basis, string(EstimatedCost)), EstimatedCost, ListPrice)
		if err != nil {
			return l, err
		}
	}
	l.Action, err = oneOf("action", cmp.Or(t.Action, string(Block)), Block, Warn)
	return l, err
}

func oneOf[T ~string](field, typed string, choices ...T) (T, error) {
	value := T(strings.ToLower(strings.TrimSpace(typed)))
	if slices.Contains(choices, value) {
		return value, nil
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return "", problem.Invalid(field, "%q is not one of %s", typed, strings.Join(names, ", "))
}

// ParseAmount reads an amount in the dimension's unit. Its error names field.
func (d Dimension) ParseAmount(field, typed string) (decimal.Decimal, error) {
	if d == Cost {
		return pricing.ParseAmount(field, typed)
	}
	if strings.Count(typed, ".") > 1 { // the dots group thousands, as in 2.000.000
		typed = strings.ReplaceAll(typed, ".", ",")
	}
	// A count has no fraction, so "1,500" can only mean 1500.
	amount, err := pricing.ParseAmount(field, strings.TrimSpace(typed)+".")
	if err != nil {
		amount, err = pricing.ParseAmount(field, typed)
	}
	// Three places after a dot, as in "1.000", could mean one or a thousand.
	hasFraction := err == nil && (!amount.IsInteger() || amount.Exponent() == -3)
	hasUnit := err != nil && strings.ContainsFunc(typed, unicode.IsLetter)
	if hasFraction || hasUnit {
		return amount, problem.Invalid(field, "%.40q is not a plain whole number", strings.TrimSpace(typed))
	}
	return amount, err
}

// Format shows an exact amount in the dimension's unit.
func (d Dimension) Format(amount decimal.Decimal) string {
	if d == Cost {
		return pricing.Exact(amount)
	}
	return humanize.Comma(amount.IntPart())
}

// AmountAt is the amount in force at now, with any raise.
func (l *Limit) AmountAt(now time.Time) decimal.Decimal {
	if raise := l.Raise.At(now); raise != nil {
		return l.Amount.Add(raise.By)
	}
	return l.Amount
}

// ID tells a limit from its owner's others.
func (l *Limit) ID() string {
	return fmt.Sprint(l.Dimension, " ", l.Window, " ", l.Action, " ", l.Basis, " ", l.Target)
}

// Same reports whether two limits differ in nothing but their amounts.
func (l *Limit) Same(m *Limit) bool {
	return l.Target == m.Target && l.Dimension == m.Dimension && l.Window == m.Window && l.Action == m.Action && l.Basis == m.Basis
}

// paces reports whether the limit only paces traffic. Any other blocking limit is a hard cap.
func (l *Limit) paces() bool { return l.Dimension == Concurrency || l.Window == meter.Minute }

// measure is how much of the limit some usage takes.
func (l *Limit) measure(t *meter.Totals) decimal.Decimal {
	switch {
	case l.Dimension == Tokens:
		return decimal.NewFromInt(t.Prompt() + t.Output)
	case l.Dimension == Requests:
		return decimal.NewFromInt(t.Requests)
	case l.Dimension == Concurrency:
		return decimal.Zero
	case l.Basis == ListPrice:
		return t.List
	}
	return t.Cost
}

// Describe names the limit at now: "cost limit of $5.00 per day on model coder".
func (l *Limit) Describe(now time.Time) string {
	text := fmt.Sprintf("%s limit of %s", l.Dimension, l.Dimension.Format(l.AmountAt(now)))
	if l.Window != "" {
		text += " per " + string(l.Window)
	}
	if l.Basis == ListPrice {
		text += " at list price"
	}
	if l.Target != All {
		text += " on " + l.Target.describe()
	}
	return text
}
