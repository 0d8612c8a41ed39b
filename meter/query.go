package meter

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Query says which requests to sum, and how.
type Query struct {
	Filter
	// By asks for a breakdown by each of its dimensions.
	By []Dimension
	// Step, unless it is "", adds a point for each calendar period of Zone that the
	// range touches. Both ends of the range must then be set; the caller bounds its length.
	Step Window
	Zone *time.Location
}

// Report answers a Query. Its groups and its points add up to its totals exactly, even while requests arrive.
type Report struct {
	Totals Totals
	Analysis
	// Groups has each breakdown, dearest first.
	Groups map[Dimension][]Group
	Series []Point
	// ExpiredBefore is set if the query needed rows that have expired. Those requests are left out.
	ExpiredBefore time.Time
}

// Group is the requests that have one value on a dimension. See Dimension.Blank for "".
type Group struct {
	Value string `json:"value"`
	Totals
	Analysis
}

// Point is the requests of one period.
type Point struct {
	Start time.Time `json:"start"`
	Totals
	Analysis
}

// Report reads the ledger once, however many breakdowns the query has.
func (l *Ledger) Report(q Query) (r Report, err error) {
	var total, part sums
	breakdowns := make([]breakdown, len(q.By))
	s := l.newScan(q.Filter, q.By, func(labels *storedLabels, sum *sums) {
		part.addCapped(sum)
		for i, d := range q.By {
			breakdowns[i].add(labels[d], sum)
		}
	})
	for left := q.span(); !left.empty(); {
		step := left
		if q.Step != "" {
			step.from, step.to = q.Step.Period(left.from, q.Zone)
		}
		part = sums{}
		if err := s.run(step.within(left)); err != nil {
			return r, err
		}
		total.addCapped(&part)
		if q.Step != "" {
			r.Series = append(r.Series, Point{step.from, part.totals(), part.analysis()})
		}
		left.from = step.to
	}
	r.Totals = total.totals()
	r.Analysis = total.analysis()
	r.Groups = map[Dimension][]Group{}
	for i, d := range q.By {
		r.Groups[d] = breakdowns[i].groups(d)
	}
	r.ExpiredBefore, err = s.missedBefore()
	return r, err
}

type breakdown struct {
	byValue map[string]*sums
	// values is in the order in which they were first met, which is that of time.
	values []string
}

func (b *breakdown) add(value []byte, s *sums) {
	if sum := b.byValue[string(value)]; sum != nil {
		sum.addCapped(s)
		return
	}
	if b.byValue == nil {
		b.byValue = map[string]*sums{}
	}
	b.byValue[string(value)] = new(*s)
	b.values = append(b.values, string(value))
}

// joinSpellings sums each name under the spelling that began last.
func (b *breakdown) joinSpellings() {
	latest := map[string]string{}
	for _, value := range slices.Backward(b.values) {
		name := strings.ToLower(value)
		if kept, met := latest[name]; met {
			b.byValue[kept].addCapped(b.byValue[value])
			delete(b.byValue, value)
		} else {
			latest[name] = value
		}
	}
}

func (b *breakdown) groups(d Dimension) []Group {
	if d.IgnoresCase() {
		b.joinSpellings()
	}
	groups := b.sorted()
	for i := range groups {
		groups[i].Value = d.unpack(groups[i].Value)
	}
	return groups
}

// sorted returns a group for each value, dearest first.
func (b *breakdown) sorted() []Group {
	groups := make([]Group, 0, len(b.byValue))
	for value, sum := range b.byValue {
		groups = append(groups, Group{value, sum.totals(), sum.analysis()})
	}
	slices.SortFunc(groups, func(a, b Group) int {
		return cmp.Or(b.Cost.Cmp(a.Cost), cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Value, b.Value))
	})
	return groups
}

// Totals sums the filter's requests.
func (l *Ledger) Totals(f Filter) (Totals, error) {
	r, err := l.Report(Query{Filter: f})
	return r.Totals, err
}

// Breakdown sums the filter's requests by one dimension, dearest first.
func (l *Ledger) Breakdown(f Filter, by Dimension) (groups []Group, total Totals, err error) {
	r, err := l.Report(Query{Filter: f, By: []Dimension{by}})
	return r.Groups[by], r.Totals, err
}

// First is the start of the first hour that has a request. It is zero if there is none.
func (l *Ledger) First() (time.Time, error) {
	days, err := l.periods(daily, always)
	if len(days) == 0 {
		return time.Time{}, err
	}
	hours, err := l.periods(hourly, days[0].span)
	if len(hours) == 0 {
		return time.Time{}, err
	}
	return hours[0].from, nil
}
