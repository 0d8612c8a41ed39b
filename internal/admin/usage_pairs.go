package admin

import (
	"strings"

	"launchpad/meter"
)

// Pair is the requests that have one value on each of two dimensions.
type Pair struct {
	meter.Group
	ThenValue string `json:"then_value" doc:"The value on the second dimension. value is that on the first."`
}

// addPairs breaks each of a report's groups down by the query's second dimension.
func (s *Service) addPairs(u *Usage, q UsageQuery) error {
	report, err := s.ledger.Cross(q.Filter, []meter.Dimension{*q.By, *q.ThenBy})
	if err != nil {
		return err
	}
	u.ThenBy = q.ThenBy
	u.Pairs = []Pair{}
	for _, group := range report.Groups {
		pair := Pair{Group: group.Group, ThenValue: s.spelling(*q.ThenBy, group.Values[1])}
		pair.Value = s.spelling(*q.By, group.Values[0])
		u.Pairs = append(u.Pairs, pair)
	}
	if !report.ExpiredBefore.IsZero() && u.Incomplete == "" {
		u.Incomplete = "in the second breakdown, " + s.expired(report.ExpiredBefore) + noRollup
	}
	return nil
}

// Within returns the breakdown of one of the report's groups by the second dimension, dearest first.
func (u Usage) Within(by meter.Dimension, value string) (groups []meter.Group) {
	for _, pair := range u.Pairs {
		if pair.Value == value || by.IgnoresCase() && strings.EqualFold(pair.Value, value) {
			group := pair.Group
			group.Value = pair.ThenValue
			groups = append(groups, group)
		}
	}
	return groups
}
