package admin

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/problem"
	"launchpad/meter"
)

// maxPoints bounds a series.
const maxPoints = 1500

// AllTraffic is the value of the traffic filter that counts demo requests too.
const AllTraffic = "all"

// FilterOptions describes the parameters that pick requests, besides the one named after each dimension.
var FilterOptions = map[string]string{
	"range":   "One of today, 7d, 30d, month and 12m, in the configured zone. With no range, from or to, all usage counts.",
	"from":    "The first day, as 2026-01-31, or an RFC 3339 time.",
	"to":      "The last day, included, or an RFC 3339 time, excluded.",
	"without": "A dimension on which the requests have no value. May be repeated.",
	"traffic": "production, demo or all. The default is production, unless the breakdown is by traffic.",
}

// UsageOptions describes the parameters that a usage query adds to a filter.
var UsageOptions = map[string]string{
	"by":   "A dimension by which to break the totals down.",
	"step": "One of minute, hour, day, week and month: adds a series of such periods.",
}

// UsageQuery says which requests to sum, and how.
type UsageQuery struct {
	meter.Filter
	By   *meter.Dimension  // nil for no breakdown
	Step meter.Window      // "" for no series
	Also []meter.Dimension // more breakdowns, from the same reading
}

// Usage answers a UsageQuery.
type Usage struct {
	From   time.Time     `json:"from,omitzero" required:"false"`
	To     time.Time     `json:"to,omitzero" required:"false"`
	Totals meter.Totals  `json:"totals"`
	Groups []meter.Group `json:"groups,omitzero" required:"false" doc:"The breakdown, dearest first. It sums to the totals."`
	Series []meter.Point `json:"series,omitzero" required:"false"`
	meter.Analysis
	Incomplete string `json:"incomplete,omitempty" doc:"Set if the query needed rows that have expired, whose requests are left out."`

	Also map[meter.Dimension][]meter.Group `json:"-"`
}

// parseFilter reads the parameters that pick requests. It refuses one that it does not
// know and that is not among others, since a mistyped filter would report everyone's usage.
func (s *Service) parseFilter(params url.Values, others map[string]string) (f meter.Filter, err error) {
	if f.Where, err = s.parseWhere(params, others); err != nil {
		return f, err
	}
	switch traffic := strings.ToLower(strings.TrimSpace(params.Get("traffic"))); {
	case traffic == meter.Production, traffic == meter.Demo:
		f.Where[meter.Traffic] = traffic
	case traffic == "" && params.Get("by") != meter.Traffic.String():
		f.Where[meter.Traffic] = meter.Production
	case traffic != "" && traffic != AllTraffic:
		return f, problem.Invalid("traffic", "%q is not one of production, demo, all", traffic)
	}
	f.From, f.To, err = s.parseRange(params)
	return f, err
}

// ParseFilter reads a query that has only the parameters that pick requests.
func (s *Service) ParseFilter(who Principal, params url.Values) (meter.Filter, error) {
	if err := who.Check(View); err != nil {
		return meter.Filter{}, err
	}
	return s.parseFilter(params, nil)
}

// ParseUsage reads a query for Usage or Savings.
func (s *Service) ParseUsage(who Principal, params url.Values) (UsageQuery, error) {
	if err := who.Check(View); err != nil {
		return UsageQuery{}, err
	}
	return s.parseUsage(params)
}

func (s *Service) parseUsage(params url.Values) (q UsageQuery, err error) {
	if q.Filter, err = s.parseFilter(params, UsageOptions); err != nil {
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

func (s *Service) parseWhere(params url.Values, others map[string]string) (map[meter.Dimension]string, error) {
	where := map[meter.Dimension]string{}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if len(params[name]) > 1 && name != "without" {
			return nil, problem.Invalid(name, "is given more than once")
		}
		if FilterOptions[name]+others[name] != "" {
			continue
		}
		d, err := meter.ParseDimension(name, name)
		if err != nil {
			return nil, err
		}
		if value := strings.TrimSpace(params.Get(name)); value != "" {
			where[d] = s.spelling(d, value)
		}
	}
	if place := where[meter.Place]; place != "" && place != meter.Local && place != meter.External {
		return nil, problem.Invalid("place", "%q is not local or external", place)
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
		client, _ := s.directory.Client(name)
		return cmp.Or(client.Name, name)
	case meter.Team:
		team, _ := s.directory.Team(name)
		return cmp.Or(team.Name, name)
	case meter.Place:
		return strings.ToLower(name)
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
	if from, _, err = ParseDay("from", params.Get("from"), s.zone); err != nil {
		return from, to, err
	}
	if _, to, err = ParseDay("to", params.Get("to"), s.zone); err == nil && !to.IsZero() && !from.Before(to) {
		err = problem.Invalid("to", "the range ends before it starts")
	}
	return from, to, err
}

// Usage sums the ledger.
func (s *Service) Usage(who Principal, q UsageQuery) (Usage, error) {
	if err := who.may(View, teamOfFilter(q.Filter)); err != nil {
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
		if query.Filter, err = s.seriesRange(q.Filter, q.Step); err != nil {
			return u, err
		}
	}
	r, err := s.ledger.Report(query)
	u = Usage{From: q.From, To: q.To, Totals: r.Totals, Series: r.Series, Analysis: r.Analysis, Also: r.Groups}
	if q.By != nil {
		u.Groups = r.Groups[*q.By]
	}
	if !r.ExpiredBefore.IsZero() {
		u.Incomplete = s.expired(r.ExpiredBefore) + ", and no rollup covers this combination of filters and times"
	}
	return u, err
}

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

// UsedModels lists the served models, and then the providers' that were used in a filter's range.
func (s *Service) UsedModels(who Principal, f meter.Filter) ([]string, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return s.usedModels(f), nil
}

func (s *Service) usedModels(f meter.Filter) []string {
	f.Where = map[meter.Dimension]string{meter.Place: meter.External}
	used, _, _ := s.ledger.Breakdown(f, meter.Model) // whoever asks reads the ledger too, and hears of a fault there
	names := s.modelNames()
	for _, group := range used {
		if group.Requests > 0 || group.Prompt() > 0 {
			names = append(names, group.Value)
		}
	}
	return names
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
	if err := who.Check(View); err != nil {
		return nil, err
	}
	var month meter.Filter
	month.From, month.To = meter.Month.Period(s.now(), s.zone)
	spend := map[string]decimal.Decimal{}
	err := s.ledger.Scan(month, []meter.Dimension{meter.Client}, func(labels *meter.Labels, totals *meter.Totals) {
		client := labels[meter.Client]
		spend[client] = spend[client].Add(totals.Cost)
	})
	maps.DeleteFunc(spend, func(client string, _ decimal.Decimal) bool { return !who.covers(s.teamOfClient(client)) })
	return spend, err
}
