package admin

import (
	"io"
	"maps"
	"net/url"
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
	"by":     "A dimension: exports a row for each of its values, in place of one for each request.",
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
	params = maps.Clone(params)
	params.Del("format")
	params.Del("kind")
	q, err := s.parseUsage(params)
	if err != nil {
		return Download{}, err
	}
	if err := who.may(View, teamOfFilter(q.Filter)); err != nil {
		return Download{}, err
	}
	switch {
	case q.By == nil && q.Step == "":
		return s.exportRequests(format, q.Filter, kind)
	case q.By != nil && q.Step != "":
		return Download{}, problem.Invalid("step", "cannot be exported together with by; export each on its own")
	case kind != "":
		return Download{}, problem.Invalid("kind", "picks single requests, so it cannot be given with by or step")
	}
	return s.exportSums(format, q)
}

func (s *Service) exportRequests(format sheet.Format, f meter.Filter, kind meter.Kind) (Download, error) {
	incomplete, err := s.rowsExpired(f)
	return Download{
		Name:       s.exportName("requests"),
		Format:     format,
		Incomplete: incomplete,
		Write:      func(w io.Writer) error { return s.ledger.Export(sheet.NewWriter(w, format), f, kind) },
	}, err
}

// exportSums has a row for each group of a breakdown, or for each period of a series.
func (s *Service) exportSums(format sheet.Format, q UsageQuery) (Download, error) {
	usage, err := s.usage(q)
	if err != nil {
		return Download{}, err
	}
	column := string(q.Step)
	if q.By != nil {
		column = q.By.String()
	}
	groups := usage.Groups
	for _, point := range usage.Series {
		groups = append(groups, meter.Group{Value: point.Start.Format(time.RFC3339), Totals: point.Totals, Analysis: point.Analysis})
	}
	return Download{
		Name:       s.exportName("usage-by-" + column),
		Format:     format,
		Incomplete: usage.Incomplete,
		Write:      func(w io.Writer) error { return meter.ExportGroups(sheet.NewWriter(w, format), column, groups) },
	}, nil
}

func (s *Service) exportName(contents string) string {
	return "launchpad-" + contents + "-" + s.now().Format(time.DateOnly)
}

// ExportCatalog prepares the list prices, in the form that ImportPrices reads.
func (s *Service) ExportCatalog(who Principal) (Download, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return Download{}, err
	}
	return Download{Name: s.exportName("list-prices"), Format: sheet.CSV, Write: s.book.Catalog().WriteCSV}, nil
}
