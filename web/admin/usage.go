package admin

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"time"

	"launchpad/internal/problem"
	"launchpad/meter"
)

// maxPoints bounds a series.
const maxPoints = 1500

// UsageOptions describes a usage query's parameters, other than the filters,
// of which there is one named after each dimension.
var UsageOptions = map[string]string{
	"range":   "One of today, 7d, 30d, month and 12m, in the configured zone. With no range, from or to, all usage counts.",
	"from":    "The first day, as 2026-01-31, or an RFC 3339 time.",
	"to":      "The last day, included, or an RFC 3339 time, excluded.",
	"without": "A dimension on which the requests have no value. May be repeated.",
	"by":      "A dimension by which to break the totals down.",
	"step":    "One of minute, hour, day, week and month: adds a series of such periods.",
}

// UsageQuery says which requests to sum, and how.
type UsageQuery struct {
	meter.Filter
	By   *meter.Dimension // nil for no breakdown
	Step meter.Window     // "" for no series
}

// Usage answers a UsageQuery.
type Usage struct {
	From   time.Time     `json:"from,omitzero" required:"false"`
	To     time.Time     `json:"to,omitzero" required:"false"`
	Totals meter.Totals  `json:"totals"`
	Groups []meter.Group `json:"groups,omitzero" required:"false" doc:"The breakdown, dearest first. It sums to the totals."`
	Series []meter.Point `json:"series,omitzero" required:"false"`
}

// ParseUsage reads a query. It refuses a parameter that it does not know,
// since a mistyped filter would otherwise report everyone's usage.
func (s *Service) ParseUsage(params url.Values) (q UsageQuery, err error) {
	if q.Where, err = s.parseWhere(params); err != nil {
		return q, err
	}
	if q.From, q.To, err = s.parseRange(params); err != nil {
		return q, err
	}
	if name := params.Get("by"); name != "" {
		by, err := meter.ParseDimension("by", name)
		if err != nil {
			return q, err
		}
		q.By = &by
	}
	if q.Step = meter.Window(params.Get("step")); q.Step != "" && stepLengths[q.Step] == 0 {
		return q, problem.Invalid("step", "%q is not one of minute, hour, day, week, month", q.Step)
	}
	return q, nil
}

func (s *Service) parseWhere(params url.Values) (map[meter.Dimension]string, error) {
	where := map[meter.Dimension]string{}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if len(params[name]) > 1 && name != "without" {
			return nil, problem.Invalid(name, "is given more than once")
		}
		if UsageOptions[name] != "" {
			continue
		}
		d, err := meter.ParseDimension(name, name)
		if err != nil {
			return nil, err
		}
		if value := params.Get(name); value != "" {
			where[d] = s.spelling(d, value)
		}
	}
	for _, name := range params["without"] {
		d, err := meter.ParseDimension("without", name)
		if err != nil {
			return nil, err
		}
		if where[d] != "" {
			return nil, problem.Invalid("without", "cannot be %s while that is also a filter", d)
		}
		where[d] = ""
	}
	return where, nil
}

// spelling is a name as the ledger has it. A deleted client is known only there.
func (s *Service) spelling(d meter.Dimension, name string) string {
	switch d {
	case meter.Client:
		client, _ := s.Directory.Client(name)
		return cmp.Or(client.Name, name)
	case meter.Team:
		team, _ := s.Directory.Team(name)
		return cmp.Or(team.Name, name)
	}
	return name
}

func (s *Service) parseRange(params url.Values) (from, to time.Time, err error) {
	if name := params.Get("range"); name != "" {
		if params.Get("from")+params.Get("to") != "" {
			return from, to, problem.Invalid("range", "cannot be given together with from or to")
		}
		return s.namedRange(name)
	}
	if from, _, err = s.ParseDay("from", params.Get("from")); err != nil {
		return from, to, err
	}
	if _, to, err = s.ParseDay("to", params.Get("to")); err == nil && !to.IsZero() && !from.Before(to) {
		err = problem.Invalid("to", "the range ends before it starts")
	}
	return from, to, err
}

// Usage sums the ledger.
func (s *Service) Usage(q UsageQuery) (u Usage, err error) {
	u.From, u.To = q.From, q.To
	if q.Step != "" {
		if u.Series, err = s.series(q.Filter, q.Step); err != nil {
			return u, err
		}
	}
	if q.By != nil {
		u.Groups, u.Totals, err = s.Ledger.Breakdown(q.Filter, *q.By)
	} else {
		u.Totals, err = s.Ledger.Totals(q.Filter)
	}
	return u, err
}

func (s *Service) series(f meter.Filter, step meter.Window) ([]meter.Point, error) {
	if f.To.IsZero() {
		_, f.To = step.Period(s.Now(), s.Zone)
	}
	switch {
	case f.From.IsZero():
		return nil, problem.Invalid("step", "a series needs a range or a from")
	case Points(f, step) > maxPoints:
		return nil, problem.Invalid("step", "the range has more than %d %ss; shorten it or take a longer step", maxPoints, step)
	}
	return s.Ledger.Series(f, step, s.Zone)
}

// UsageIn is Usage for a named range, with the given parameters in name and value pairs.
func (s *Service) UsageIn(rangeName string, pairs ...string) (Usage, error) {
	params := url.Values{"range": {rangeName}}
	for pair := range slices.Chunk(pairs, 2) {
		params.Set(pair[0], pair[1])
	}
	q, err := s.ParseUsage(params)
	if err != nil {
		return Usage{}, err
	}
	return s.Usage(q)
}
