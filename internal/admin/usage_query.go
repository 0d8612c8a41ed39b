package admin

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/meter"
)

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
	"by":   "A dimension by which to break the totals down, or two, as in team,model.",
	"step": "One of minute, hour, day, week and month: adds a series of such periods.",
}

// UsageQuery says which requests to sum, and how.
type UsageQuery struct {
	meter.Filter
	// By is the dimension of the breakdown, or nil for none.
	By *meter.Dimension
	// ThenBy breaks each of its groups down again, or is nil.
	ThenBy *meter.Dimension
	// Step is the period of the series, or "" for none.
	Step meter.Window
	// Also asks for more breakdowns, from the same reading of the ledger.
	Also []meter.Dimension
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
	by, err := parseDimensions(params["by"])
	if err != nil {
		return q, err
	}
	if len(by) > 2 {
		return q, problem.Invalid("by", "takes one dimension or two here; an export takes more")
	}
	if len(by) > 0 {
		q.By = &by[0]
	}
	if len(by) > 1 {
		q.ThenBy = &by[1]
	}
	filters := url.Values{}
	maps.Copy(filters, params)
	filters.Del("by")
	if slices.Contains(by, meter.Traffic) && params.Get("traffic") == "" {
		filters.Set("traffic", AllTraffic)
	}
	q.Filter, err = s.parseFilter(filters, UsageOptions)
	if err != nil {
		return q, err
	}
	q.Step = meter.Window(params.Get("step"))
	if q.Step != "" && stepLengths[q.Step] == 0 {
		return q, problem.Invalid("step", "%q is not one of minute, hour, day, week, month", q.Step)
	}
	return q, nil
}

// parseFilter reads the parameters that pick requests. It refuses one that it does not
// know and that is not among others, since a mistyped filter would report everyone's usage.
func (s *Service) parseFilter(params url.Values, others map[string]string) (f meter.Filter, err error) {
	f.Where, err = s.parseWhere(params, others)
	if err != nil {
		return f, err
	}
	traffic := strings.ToLower(strings.TrimSpace(params.Get("traffic")))
	switch {
	case traffic == meter.Production, traffic == meter.Demo:
		f.Where[meter.Traffic] = traffic
	case traffic == "":
		f.Where[meter.Traffic] = meter.Production
	case traffic != "" && traffic != AllTraffic:
		return f, problem.Invalid("traffic", "%q is not one of production, demo, all", traffic)
	}
	f.From, f.To, err = s.parseRange(params)
	return f, err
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

// spelling is a name as it is spelled now. A deleted client is known only to the ledger.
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
	from, _, err = ParseDay("from", params.Get("from"), s.zone)
	if err != nil {
		return from, to, err
	}
	_, to, err = ParseDay("to", params.Get("to"), s.zone)
	if err == nil && !to.IsZero() && !from.Before(to) {
		err = problem.Invalid("to", "the range ends before it starts")
	}
	return from, to, err
}
