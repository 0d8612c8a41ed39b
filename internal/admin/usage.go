package admin

import (
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/problem"
	"launchpad/meter"
)

// maxPoints bounds a series.
const maxPoints = 1500

// Usage answers a UsageQuery.
type Usage struct {
	From   time.Time     `json:"from,omitzero" required:"false"`
	To     time.Time     `json:"to,omitzero" required:"false"`
	Totals meter.Totals  `json:"totals"`
	Groups []meter.Group `json:"groups,omitzero" required:"false" doc:"The breakdown, dearest first. It sums to the totals."`
	Pairs  []Pair        `json:"pairs,omitzero" required:"false" doc:"With two dimensions, each group broken down by the second."`
	Series []meter.Point `json:"series,omitzero" required:"false"`
	meter.Analysis
	Incomplete string `json:"incomplete,omitempty" doc:"Set if the query needed rows that have expired, whose requests are left out."`

	Also map[meter.Dimension][]meter.Group `json:"-"`
	// ThenBy is the second dimension of Pairs, or nil.
	ThenBy *meter.Dimension `json:"-"`
}

// Usage sums the ledger.
func (s *Service) Usage(who Principal, q UsageQuery) (Usage, error) {
	if err := who.narrow(&q.Filter); err != nil {
		return Usage{}, err
	}
	return s.usage(q)
}

func (s *Service) usage(q UsageQuery) (u Usage, err error) {
	query := meter.Query{Filter: q.Filter, By: q.Also, Step: q.Step, Zone: s.zone}
	if q.By != nil && !slices.Contains(q.Also, *q.By) {
		query.By = append(slices.Clip(q.Also), *q.By)
	}
	if q.Step != "" {
		query.Filter, err = s.seriesRange(q.Filter, q.Step)
		if err != nil {
			return u, err
		}
	}
	r, err := s.ledger.Report(query)
	u = Usage{From: q.From, To: q.To, Totals: r.Totals, Series: r.Series, Analysis: r.Analysis, Also: r.Groups}
	if q.By != nil {
		u.Groups = r.Groups[*q.By]
		for i, group := range u.Groups {
			u.Groups[i].Value = s.spelling(*q.By, group.Value)
		}
	}
	if !r.ExpiredBefore.IsZero() {
		u.Incomplete = s.expired(r.ExpiredBefore) + noRollup
	}
	if err == nil && q.ThenBy != nil {
		err = s.addPairs(&u, q)
	}
	return u, err
}

const noRollup = ", and no rollup covers this combination of filters and times"

func (s *Service) expired(before time.Time) string {
	return "requests before " + before.In(s.zone).Format("Jan 2, 2006, 15:04 MST") + " are left out: their rows have expired"
}

func (s *Service) seriesRange(f meter.Filter, step meter.Window) (meter.Filter, error) {
	if f.To.IsZero() {
		_, f.To = step.Period(s.now(), s.zone)
	}
	switch {
	case f.From.IsZero():
		return f, problem.Invalid("step", "a series needs a range or a from")
	case Points(f, step) > maxPoints:
		return f, problem.Invalid("step", "the range has more than %d %ss; shorten it or take a longer step", maxPoints, step)
	}
	return f, nil
}

// maxListedModels bounds the models that UsedModels adds to the served ones. A client can ask a provider for any name.
const maxListedModels = 200

// UsedModels lists the served models, and then the others that requests in a filter's range were meant for.
func (s *Service) UsedModels(who Principal, f meter.Filter) ([]string, error) {
	f.Where = nil
	if err := who.narrow(&f); err != nil {
		return nil, err
	}
	used := s.usageByModel(f)
	names := s.modelNames()
	for _, group := range used[:min(len(used), maxListedModels)] {
		if !slices.Contains(names, group.Value) {
			names = append(names, group.Value)
		}
	}
	return names, nil
}

// billedProviderModels lists the providers' models that have used tokens in a filter's range.
func (s *Service) billedProviderModels(f meter.Filter) (names []string) {
	f.Where = map[meter.Dimension]string{meter.Place: meter.External}
	for _, group := range s.usageByModel(f) {
		if group.Prompt()+group.Output > 0 {
			names = append(names, group.Value)
		}
	}
	return names
}

// usageByModel leaves out the requests that have no model.
func (s *Service) usageByModel(f meter.Filter) []meter.Group {
	// A page that asks this reads the ledger too, and reports a fault there.
	groups, _, _ := s.ledger.Breakdown(f, meter.Model)
	return slices.DeleteFunc(groups, func(group meter.Group) bool { return group.Value == "" })
}

// usageIn is usage for a named range, with the given parameters in name and value pairs.
func (s *Service) usageIn(rangeName string, pairs ...string) (Usage, error) {
	params := url.Values{"range": {rangeName}}
	for pair := range slices.Chunk(pairs, 2) {
		params.Set(pair[0], pair[1])
	}
	q, err := s.parseUsage(params)
	if err != nil {
		return Usage{}, err
	}
	return s.usage(q)
}

// MonthSpend returns each client's estimated cost in the current month, by its name.
func (s *Service) MonthSpend(who Principal) (map[string]decimal.Decimal, error) {
	var month meter.Filter
	if err := who.narrow(&month); err != nil {
		return nil, err
	}
	month.From, month.To = meter.Month.Period(s.now(), s.zone)
	spend := map[string]decimal.Decimal{}
	err := s.ledger.Scan(month, []meter.Dimension{meter.Client}, func(labels *meter.Labels, totals *meter.Totals) {
		client := s.spelling(meter.Client, labels[meter.Client])
		spend[client] = spend[client].Add(totals.Cost)
	})
	maps.DeleteFunc(spend, func(client string, _ decimal.Decimal) bool { return !who.covers(s.teamOfClient(client)) })
	return spend, err
}
