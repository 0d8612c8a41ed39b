package meter

import (
	"strings"
	"time"
)

// CrossGroup is the requests that have one combination of values. Its Value is not set.
type CrossGroup struct {
	// Values has one for each dimension that was asked for.
	Values []string
	Group
}

// CrossReport is a breakdown by several dimensions at once.
type CrossReport struct {
	// Groups is dearest first.
	Groups []CrossGroup
	// ExpiredBefore is as in a Report.
	ExpiredBefore time.Time
}

// Cross sums the filter's requests for each combination of the dimensions' values.
func (l *Ledger) Cross(f Filter, by []Dimension) (report CrossReport, err error) {
	var combined breakdown
	valuesOf := map[string][]string{}
	var key []byte
	s := l.newScan(f, by, func(labels *storedLabels, sum *sums) {
		key = key[:0]
		values := make([]string, len(by))
		for i, d := range by {
			values[i] = d.unpack(string(labels[d]))
			if d.IgnoresCase() {
				key = appendText(key, strings.ToLower(values[i]))
			} else {
				key = appendText(key, values[i])
			}
		}
		valuesOf[string(key)] = values
		combined.add(key, sum)
	})
	if err := s.run(f.span()); err != nil {
		return CrossReport{}, err
	}
	for _, group := range combined.sorted() {
		values := valuesOf[group.Value]
		group.Value = ""
		report.Groups = append(report.Groups, CrossGroup{values, group})
	}
	report.ExpiredBefore, err = s.missedBefore()
	return report, err
}
