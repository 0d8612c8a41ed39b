package meter

import (
	"cmp"
	"slices"
	"time"
)

// Totals sums the filter's requests.
func (l *Ledger) Totals(f Filter) (sum Totals, err error) {
	err = l.Scan(f, nil, func(_ *Labels, t *Totals) { sum.Add(t) })
	return sum, err
}

// Group is the requests that have one value on a dimension. See Dimension.Blank for "".
type Group struct {
	Value string `json:"value"`
	Totals
}

// Breakdown sums the filter's requests by one dimension, dearest first. The
// groups add up to the total exactly, even while requests arrive.
func (l *Ledger) Breakdown(f Filter, by Dimension) (groups []Group, total Totals, err error) {
	sums := map[string]*Totals{}
	if err := l.Scan(f, []Dimension{by}, func(labels *Labels, t *Totals) { addTo(sums, labels[by], t) }); err != nil {
		return nil, total, err
	}
	groups = make([]Group, 0, len(sums))
	for value, sum := range sums {
		groups = append(groups, Group{value, *sum})
		total.Add(sum)
	}
	slices.SortFunc(groups, func(a, b Group) int {
		return cmp.Or(b.Cost.Cmp(a.Cost), cmp.Compare(b.Requests, a.Requests), cmp.Compare(a.Value, b.Value))
	})
	return groups, total, nil
}

// Point is the requests of one period.
type Point struct {
	Start time.Time `json:"start"`
	Totals
}

// Series sums the filter's requests for each calendar period that its range
// touches. Both ends of the range must be set; the caller bounds its length.
// Ends on whole hours, or in the future on one, are the quickest.
func (l *Ledger) Series(f Filter, step Window, zone *time.Location) ([]Point, error) {
	var points []Point
	for from := f.From; from.Before(f.To); {
		start, end := step.Period(from, zone)
		sum, err := l.Totals(Filter{from, clamp(end, from, f.To), f.Where})
		if err != nil {
			return nil, err
		}
		points = append(points, Point{start, sum})
		from = end
	}
	return points, nil
}
