package console

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"launchpad/internal/admin"
	"launchpad/internal/base/pages"
	"launchpad/internal/base/problem"
	"launchpad/meter"
	"launchpad/web/ui"
)

// The pages that report on the ledger. They share their range and filters.
const (
	usagePath    = "/usage"
	requestsPath = pages.Requests
	savingsPath  = "/savings"
)

// report is a page about the requests that its address picks. All its state is in the address.
type report struct {
	*visit
	path   string
	params url.Values
	filter meter.Filter
	// problem says why the address cannot be answered, if it cannot.
	problem string
}

func newReport(v *visit, path string) *report {
	return &report{visit: v, path: path, params: v.c.Request.URL.Query()}
}

// explained keeps a problem with the address to show on the page, and returns any other error.
func (r *report) explained(err error) error {
	if p, ok := errors.AsType[*problem.Error](err); ok {
		r.problem = ui.Sentence(p.Message)
		return nil
	}
	return err
}

// apiParams is the address as the admin API would take it, without the parameters that are the page's own.
func (r *report) apiParams(own ...string) url.Values {
	params := maps.Clone(r.params)
	for _, name := range own {
		params.Del(name)
	}
	params.Set("range", r.rangeName())
	return params
}

// usageQuery reads the address as a query with a breakdown, and with a series if the range can be charted.
func (r *report) usageQuery(own ...string) (q admin.UsageQuery, err error) {
	params := r.apiParams(own...)
	params.Set("by", cmp.Or(strings.Trim(strings.Join(params["by"], ","), ", "), meter.Model.String()))
	q, err = r.service.ParseUsage(r.who, params)
	if err != nil {
		return q, err
	}
	r.filter = q.Filter
	q.To = r.end()
	q.Step = cmp.Or(q.Step, chartStep(q.Filter))
	return q, nil
}

func (r *report) end() time.Time {
	if r.filter.To.IsZero() {
		_, tomorrow := meter.Day.Period(r.now, r.site.Zone)
		return tomorrow
	}
	return r.filter.To
}

// rangeName is "" when the address gives dates.
func (r *report) rangeName() string {
	if r.params.Get("from")+r.params.Get("to") != "" {
		return ""
	}
	return cmp.Or(r.params.Get("range"), "7d")
}

// with is the page's address with some parameters changed. "" removes one. A list starts again from its newest.
func (r *report) with(pairs ...string) string {
	return address(r.path, r.params, append([]string{"before", ""}, pairs...)...)
}

// at is another path with this page's range and filters, and then some parameters changed.
func (r *report) at(path string, pairs ...string) string {
	params := r.apiParams()
	maps.DeleteFunc(params, func(name string, _ []string) bool {
		_, err := meter.ParseDimension("", name)
		return err != nil && admin.FilterOptions[name] == ""
	})
	return address(path, params, pairs...)
}

func address(path string, params url.Values, pairs ...string) string {
	changed := url.Values{}
	maps.Copy(changed, params)
	for pair := range slices.Chunk(pairs, 2) {
		changed.Set(pair[0], pair[1])
	}
	maps.DeleteFunc(changed, func(_ string, values []string) bool { return len(values) == 0 || values[0] == "" })
	return strings.TrimSuffix(path+"?"+changed.Encode(), "?")
}

// unfiltered is the page's parameters with the filter on d lifted.
func (r *report) unfiltered(d meter.Dimension) url.Values {
	params := maps.Clone(r.params)
	params.Del(d.String())
	params.Del("before")
	params["without"] = slices.DeleteFunc(slices.Clone(params["without"]), func(name string) bool { return name == d.String() })
	return params
}

// detail is the page's address for one row of a breakdown by d, broken down by what says most about that row.
func (r *report) detail(d meter.Dimension, value string) string {
	params := r.unfiltered(d)
	if value == "" {
		params.Add("without", d.String())
	}
	// The default is the model, which every rollup has.
	next := meter.Model
	switch d {
	case meter.Client:
		next = meter.Key
	case meter.Model, meter.Provider, meter.Place, meter.Team:
		next = meter.Client
	}
	return address(r.path, params, d.String(), value, "by", next.String())
}

// narrowing lists the filters in force, but for the usual one on production traffic.
func (r *report) narrowing() []meter.Dimension {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.filter.Where)), func(d meter.Dimension) bool {
		return d == meter.Traffic && r.filter.Where[d] == meter.Production
	})
}

func (r *report) rangeLinks() (links []ui.Link) {
	for _, named := range admin.Ranges {
		links = append(links, ui.Link{Label: named.Title, URL: r.with("range", named.Name, "from", "", "to", ""), Current: named.Name == r.rangeName()})
	}
	from := r.filter.From
	to := r.end()
	if from.IsZero() {
		from = r.now
		to = r.now.Add(1)
	}
	custom := r.with("range", "", "from", from.Format(time.DateOnly), "to", to.Add(-1).Format(time.DateOnly))
	return append(links, ui.Link{Label: "Custom", URL: custom, Current: r.rangeName() == ""})
}

func dimensionTitle(d meter.Dimension) string {
	if d == meter.Place {
		return "Served"
	}
	return ui.Capital(strings.ReplaceAll(d.String(), "_", " "))
}

// choices lists a filter's values. The current one is there even if it is now only history.
func (r *report) choices(d meter.Dimension, names []string) []ui.Option {
	if current := r.filter.Where[d]; current != "" && !slices.Contains(names, current) {
		names = append(names, current)
	}
	return append([]ui.Option{{Label: "All"}}, ui.Options(names...)...)
}

func (r *report) clientNames() (names []string) {
	for _, client := range lookUp(r.visit, r.service.Clients) {
		names = append(names, client.Name)
	}
	return names
}

// clientChoices ends with the deleted clients, whose usage stays.
func (r *report) clientChoices() []ui.Option {
	names := r.clientNames()
	deleted := lookUp(r.visit, r.service.DeletedClients)
	options := r.choices(meter.Client, append(names, deleted...))
	for i := range deleted {
		options[1+len(names)+i].Label += " (deleted)"
	}
	return options
}

// valueTitle is what to call a value of a dimension.
func (v *visit) valueTitle(d meter.Dimension, value string) string {
	switch d {
	case meter.Key:
		if value != "" {
			return v.keyTitleByID(value)
		}
	case meter.Place, meter.Traffic, meter.PromptSize:
		value = ui.Capital(value)
	}
	return cmp.Or(value, d.Blank())
}

// span says which days the page covers.
func (r *report) span() string {
	const day = "Jan 2, 2006"
	if r.problem != "" {
		return ""
	}
	first := r.filter.From.In(r.site.Zone).Format(day)
	last := r.end().Add(-1).In(r.site.Zone).Format(day)
	switch {
	case r.filter.From.IsZero():
		last = "Up to " + last
	case first != last:
		last = first + " to " + last
	}
	return last + " (" + r.site.Zone.String() + ")"
}
