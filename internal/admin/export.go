package admin

import (
	"cmp"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"launchpad/internal/base/problem"
	"launchpad/internal/base/sheet"
	"launchpad/meter"
)

// Download is a file that is written as it is sent.
type Download struct {
	// Name is the file's name without its extension.
	Name   string
	Format sheet.Format
	// Incomplete says why the file lacks some of what was asked for, if it does.
	Incomplete string
	Write      func(io.Writer) error
}

// ExportOptions describes the parameters that an export adds to a filter.
var ExportOptions = map[string]string{
	"format": "csv (the default) or jsonl.",
	"kind":   RequestOptions["kind"],
	"by":     "A dimension: exports a row for each of its values, in place of one for each request. Repeat it for each combination of several.",
	"step":   "One of minute, hour, day, week and month: exports a row for each such period.",
}

// ExportUsage prepares an export of requests, of a breakdown or of a series.
func (s *Service) ExportUsage(who Principal, params url.Values) (Download, error) {
	if err := who.Check(View); err != nil {
		return Download{}, err
	}
	format, err := sheet.ParseFormat("format", params.Get("format"))
	if err != nil {
		return Download{}, err
	}
	kind, err := meter.ParseKind("kind", params.Get("kind"))
	if err != nil {
		return Download{}, err
	}
	by, err := parseDimensions(params["by"])
	if err != nil {
		return Download{}, err
	}
	params = maps.Clone(params)
	params.Del("format")
	params.Del("kind")
	params.Del("by")
	if slices.Contains(by, meter.Traffic) && params.Get("traffic") == "" {
		params.Set("traffic", AllTraffic)
	}
	q, err := s.parseUsage(params)
	if err != nil {
		return Download{}, err
	}
	if err := who.narrow(&q.Filter); err != nil {
		return Download{}, err
	}
	switch {
	case len(by) == 0 && q.Step == "":
		return s.exportRequests(format, q.Filter, kind)
	case len(by) > 0 && q.Step != "":
		return Download{}, problem.Invalid("step", "cannot be exported together with by; export each on its own")
	case kind != "":
		return Download{}, problem.Invalid("kind", "picks single requests, so it cannot be given with by or step")
	case q.Step != "":
		return s.exportSeries(format, q)
	}
	return s.exportBreakdown(format, q.Filter, by)
}

// parseDimensions reads the values of by, each of which may list several.
func parseDimensions(typed []string) (by []meter.Dimension, err error) {
	for _, name := range strings.FieldsFunc(strings.Join(typed, ","), func(r rune) bool { return r == ',' || r == ' ' }) {
		d, err := meter.ParseDimension("by", name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(by, d) {
			by = append(by, d)
		}
	}
	return by, nil
}

func (s *Service) exportRequests(format sheet.Format, f meter.Filter, kind meter.Kind) (Download, error) {
	incomplete, err := s.rowsExpired(f)
	return Download{
		Name:       s.exportName("requests", f, incomplete),
		Format:     format,
		Incomplete: incomplete,
		Write:      func(w io.Writer) error { return s.ledger.Export(sheet.NewWriter(w, format), f, kind) },
	}, err
}

// exportBreakdown has a row for each combination of the dimensions' values.
func (s *Service) exportBreakdown(format sheet.Format, f meter.Filter, by []meter.Dimension) (Download, error) {
	report, err := s.ledger.Cross(f, by)
	if err != nil {
		return Download{}, err
	}
	var columns []string
	for i, d := range by {
		columns = append(columns, d.String())
		for _, group := range report.Groups {
			group.Values[i] = s.spelling(d, group.Values[i])
		}
	}
	var incomplete string
	if !report.ExpiredBefore.IsZero() {
		incomplete = s.expired(report.ExpiredBefore) + noRollup
	}
	return s.exportSums(format, f, columns, report.Groups, incomplete), nil
}

// exportSeries has a row for each period. If the range has no start, it begins with the first request.
func (s *Service) exportSeries(format sheet.Format, q UsageQuery) (Download, error) {
	if q.From.IsZero() {
		first, err := s.ledger.First()
		if err != nil {
			return Download{}, err
		}
		q.From, _ = q.Step.Period(cmp.Or(first, s.now()), s.zone)
	}
	usage, err := s.usage(q)
	if err != nil {
		return Download{}, err
	}
	var groups []meter.CrossGroup
	for _, point := range usage.Series {
		groups = append(groups, meter.CrossGroup{Values: []string{point.Start.Format(time.RFC3339)}, Group: meter.Group{Totals: point.Totals, Analysis: point.Analysis}})
	}
	return s.exportSums(format, q.Filter, []string{string(q.Step)}, groups, usage.Incomplete), nil
}

func (s *Service) exportSums(format sheet.Format, f meter.Filter, columns []string, groups []meter.CrossGroup, incomplete string) Download {
	return Download{
		Name:       s.exportName("usage-by-"+strings.Join(columns, "-and-"), f, incomplete),
		Format:     format,
		Incomplete: incomplete,
		Write:      func(w io.Writer) error { return meter.ExportGroups(sheet.NewWriter(w, format), columns, groups) },
	}
}

// exportName names a file for its contents and its days. It also says if the file lacks some of them.
func (s *Service) exportName(contents string, f meter.Filter, incomplete string) string {
	end := s.now()
	if !f.To.IsZero() && (f.To.Before(end) || f.From.After(end)) {
		end = f.To.Add(-1)
	}
	first := f.From.In(s.zone).Format(time.DateOnly)
	days := end.In(s.zone).Format(time.DateOnly)
	switch {
	case f.From.IsZero():
		days = "up-to-" + days
	case first != days:
		days = first + "-to-" + days
	}
	if incomplete != "" {
		days += "-incomplete"
	}
	return "launchpad-" + contents + "-" + days
}

// ExportCatalog prepares the list prices, in the form that ImportPrices reads.
func (s *Service) ExportCatalog(who Principal) (Download, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return Download{}, err
	}
	return Download{Name: "launchpad-list-prices-" + s.now().Format(time.DateOnly), Format: sheet.CSV, Write: s.book.Catalog().WriteCSV}, nil
}
