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
	Name       string // without its extension
	Format     sheet.Format
	Incomplete string // why it lacks some of what was asked for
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
func (s *Service) ExportUsage(who Principal, params url.Values) (d Download, err error) {
	if err := who.may(View, params.Get(meter.Team.String())); err != nil {
		return Download{}, err
	}
	if d.Format, err = sheet.ParseFormat("format", params.Get("format")); err != nil {
		return d, err
	}
	kind, err := meter.ParseKind("kind", params.Get("kind"))
	if err != nil {
		return d, err
	}
	params = maps.Clone(params)
	params.Del("format")
	params.Del("kind")
	q, err := s.parseUsage(params)
	if err != nil {
		return d, err
	}
	today := s.now().Format(time.DateOnly)
	switch {
	case q.By == nil && q.Step == "":
		d.Name = "launchpad-requests-" + today
		d.Write = func(w io.Writer) error { return s.ledger.Export(sheet.NewWriter(w, d.Format), q.Filter, kind) }
		d.Incomplete, err = s.rowsExpired(q.Filter)
		return d, err
	case q.By != nil && q.Step != "":
		return d, problem.Invalid("step", "cannot be exported together with by; export each on its own")
	case kind != "":
		return d, problem.Invalid("kind", "picks single requests, so it cannot be given with by or step")
	}
	u, err := s.usage(q)
	column, groups := string(q.Step), u.Groups
	if q.By != nil {
		column = q.By.String()
	}
	for _, p := range u.Series {
		groups = append(groups, meter.Group{Value: p.Start.Format(time.RFC3339), Totals: p.Totals, Analysis: p.Analysis})
	}
	d.Name, d.Incomplete = "launchpad-usage-by-"+column+"-"+today, u.Incomplete
	d.Write = func(w io.Writer) error { return meter.ExportGroups(sheet.NewWriter(w, d.Format), column, groups) }
	return d, err
}

// ExportCatalog prepares the list prices, in the form that ImportPrices reads.
func (s *Service) ExportCatalog(who Principal) (Download, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return Download{}, err
	}
	return Download{Name: "launchpad-list-prices-" + s.now().Format(time.DateOnly), Format: sheet.CSV, Write: s.book.Catalog().WriteCSV}, nil
}
