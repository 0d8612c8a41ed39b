// Package statement is a month's usage as finance wants it: by cost centre, team, model and place, in cents that add up.
package statement

import (
	"cmp"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/meter"
	"launchpad/pricing"
)

// Currency is that of every rate.
const Currency = "USD"

// MonthLayout is how a month is written.
const MonthLayout = "2006-01"

// Period is a calendar month in the daemon's zone.
type Period struct {
	Month    string `json:"month" doc:"Such as 2026-12."`
	FirstDay string `json:"first_day"`
	LastDay  string `json:"last_day" doc:"It is included."`
	Zone     string `json:"time_zone"`
	Ended    bool   `json:"ended" doc:"False for the current month, whose figures still grow."`
}

// Statement is one month's production traffic.
type Statement struct {
	Period
	Currency string    `json:"currency"`
	Issued   time.Time `json:"issued"`
	Total    Sum       `json:"total"`

	CostCentres []Subtotal `json:"cost_centres" doc:"Each list sums to the total. A blank name is none."`
	Teams       []Subtotal `json:"teams"`
	Models      []Subtotal `json:"models"`
	Providers   []Subtotal `json:"providers" doc:"The blank name is this appliance."`
	Lines       []Line     `json:"lines" doc:"One for each model that a team used."`
	Notes       []string   `json:"notes" doc:"What the figures leave out, or only estimate."`
}

// Sum is what some lines come to.
type Sum struct {
	Requests int64 `json:"requests"`
	pricing.Tokens
	Pending  int64           `json:"pending_requests" doc:"Requests that wait for a price, and so add nothing yet."`
	Cost     decimal.Decimal `json:"estimated_cost" doc:"With all its digits, as in the ledger."`
	Amount   decimal.Decimal `json:"amount" doc:"The cost in whole cents: local and external together."`
	Local    decimal.Decimal `json:"local_amount"`
	External decimal.Decimal `json:"external_amount"`
}

func (s *Sum) add(more Sum) {
	s.Requests += more.Requests
	s.Tokens = s.Add(more.Tokens)
	s.Pending += more.Pending
	s.Cost = s.Cost.Add(more.Cost)
	s.Amount = s.Amount.Add(more.Amount)
	s.Local = s.Local.Add(more.Local)
	s.External = s.External.Add(more.External)
}

// Subtotal is the lines that share a name.
type Subtotal struct {
	Name       string `json:"name"`
	CostCentre string `json:"cost_centre,omitempty" doc:"Of a team."`
	Sum
}

// Line is one team's use of one model.
type Line struct {
	CostCentre string `json:"cost_centre"`
	Team       string `json:"team"`
	Place      string `json:"place" doc:"local or external."`
	Provider   string `json:"provider"`
	Model      string `json:"model"`
	Sum
}

// NewLine returns a line that has no amount yet.
func NewLine(costCentre, team, provider, model string, used meter.Totals) Line {
	line := Line{CostCentre: costCentre, Team: team, Place: meter.Local, Provider: provider, Model: model}
	if provider != "" {
		line.Place = meter.External
	}
	line.Sum = Sum{Requests: used.Requests, Tokens: used.Tokens, Pending: used.Pending, Cost: used.Cost}
	return line
}

// New gives the lines their amounts, and sums them.
func New(period Period, issued time.Time, lines []Line, notes []string) Statement {
	slices.SortFunc(lines, func(a, b Line) int {
		return cmp.Or(blankLast(a.CostCentre, b.CostCentre), blankLast(a.Team, b.Team), cmp.Compare(a.Provider, b.Provider), blankLast(a.Model, b.Model))
	})
	setAmounts(lines)
	s := Statement{Period: period, Currency: Currency, Issued: issued, Lines: append([]Line{}, lines...), Notes: append([]string{}, notes...)}
	for _, line := range lines {
		s.Total.add(line.Sum)
	}
	s.CostCentres = subtotals(lines, func(l Line) Subtotal { return Subtotal{Name: l.CostCentre} })
	s.Teams = subtotals(lines, teamOf)
	s.Models = subtotals(lines, func(l Line) Subtotal { return Subtotal{Name: l.Model} })
	s.Providers = subtotals(lines, func(l Line) Subtotal { return Subtotal{Name: l.Provider} })
	slices.SortStableFunc(s.Models, func(a, b Subtotal) int { return b.Cost.Cmp(a.Cost) })
	slices.SortFunc(s.Providers, func(a, b Subtotal) int { return cmp.Compare(a.Name, b.Name) })
	return s
}

func teamOf(l Line) Subtotal { return Subtotal{Name: l.Team, CostCentre: l.CostCentre} }

func blankLast(a, b string) int {
	if a == "" || b == "" {
		return cmp.Compare(b, a)
	}
	return cmp.Compare(a, b)
}

// subtotals sums the lines under their headings, in the order in which those first appear.
func subtotals(lines []Line, headingOf func(Line) Subtotal) []Subtotal {
	sums := []Subtotal{}
	index := map[string]int{}
	for _, line := range lines {
		heading := headingOf(line)
		at, seen := index[heading.Name]
		if !seen {
			at = len(sums)
			index[heading.Name] = at
			sums = append(sums, heading)
		}
		sums[at].add(line.Sum)
	}
	return sums
}

// Section is one way to break the total down.
type Section struct {
	Title string
	// Blank is what to call the row that has no name.
	Blank string
	Rows  []Subtotal
}

// Sections lists the statement's tables, in the order in which to show them.
func (s Statement) Sections() []Section {
	return []Section{
		{"Cost centre", "No cost centre", s.CostCentres}, {"Team", "No team", s.Teams},
		{"Model", "No model", s.Models}, {"Provider", "This appliance", s.Providers},
	}
}
