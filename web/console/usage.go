package console

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"launchpad/internal/problem"
	"launchpad/meter"
	"launchpad/web/admin"
	"launchpad/web/ui"
)

// breakdowns are the dimensions on offer. Any other can be named in the address.
var breakdowns = []meter.Dimension{meter.Model, meter.Client, meter.Key, meter.Team, meter.User, meter.Agent, meter.Application, meter.Environment, meter.PromptSize}

// usageView is the Usage page. All its state is in the address.
type usageView struct {
	*visit
	params  url.Values
	query   admin.UsageQuery
	usage   admin.Usage
	problem string // why the address cannot be answered
}

func showUsage(v *visit) (templ.Component, error) {
	u := &usageView{visit: v, params: v.c.Request.URL.Query()}
	err := u.load()
	if p, ok := errors.AsType[*problem.Error](err); ok {
		u.problem, err = ui.Sentence(p.Message), nil
	}
	return usagePage(u), err
}

func (u *usageView) load() (err error) {
	params := maps.Clone(u.params)
	params.Del("chart")
	params.Del("sort")
	params.Set("range", u.rangeName())
	params.Set("by", cmp.Or(params.Get("by"), meter.Model.String()))
	if u.query, err = u.ParseUsage(params); err != nil {
		return err
	}
	if u.query.To.IsZero() {
		_, u.query.To = meter.Day.Period(u.now, u.Zone)
	}
	u.query.Step = cmp.Or(u.query.Step, chartStep(u.query.Filter))
	if u.usage, err = u.Usage(u.query); err != nil {
		return err
	}
	if i := slices.IndexFunc(columns, func(c column) bool { return c.name == u.params.Get("sort") }); i >= 0 {
		slices.SortStableFunc(u.usage.Groups, func(a, b meter.Group) int { return columns[i].value(&b.Totals).Cmp(columns[i].value(&a.Totals)) })
	}
	return nil
}

// rangeName is "" when the address gives dates.
func (u *usageView) rangeName() string {
	if u.params.Get("from")+u.params.Get("to") != "" {
		return ""
	}
	return cmp.Or(u.params.Get("range"), "7d")
}

// with is the page's address with some parameters changed. "" removes one.
func (u *usageView) with(pairs ...string) string { return address("/usage", u.params, pairs...) }

func address(path string, params url.Values, pairs ...string) string {
	changed := url.Values{}
	maps.Copy(changed, params)
	for pair := range slices.Chunk(pairs, 2) {
		changed.Set(pair[0], pair[1])
	}
	maps.DeleteFunc(changed, func(_ string, values []string) bool { return len(values) == 0 || values[0] == "" })
	return strings.TrimSuffix(path+"?"+changed.Encode(), "?")
}

// filtered is the page's address with the filter on d set to value; nil lifts it.
func (u *usageView) filtered(d meter.Dimension, value *string) string {
	params := maps.Clone(u.params)
	params.Del(d.String())
	params["without"] = slices.DeleteFunc(slices.Clone(params["without"]), func(name string) bool { return name == d.String() })
	switch {
	case value == nil:
		return address("/usage", params)
	case *value == "":
		params.Add("without", d.String())
	}
	next := meter.Client // the breakdown that says most about one row of d
	switch d {
	case meter.Client:
		next = meter.Key
	case meter.Key:
		next = meter.Model
	}
	return address("/usage", params, d.String(), *value, "by", next.String())
}

func (u *usageView) rangeLinks() (links []ui.Link) {
	for _, r := range admin.Ranges {
		links = append(links, ui.Link{Label: r.Title, URL: u.with("range", r.Name, "from", "", "to", ""), Current: r.Name == u.rangeName()})
	}
	from, to := u.query.From, u.query.To
	if from.IsZero() {
		from, to = u.now, u.now.Add(1)
	}
	custom := u.with("range", "", "from", from.Format(time.DateOnly), "to", to.Add(-1).Format(time.DateOnly))
	return append(links, ui.Link{Label: "Custom", URL: custom, Current: u.rangeName() == ""})
}

func (u *usageView) breakdownLinks() (links []ui.Link) {
	for _, d := range breakdowns {
		links = append(links, ui.Link{Label: dimensionTitle(d), URL: u.with("by", d.String()) + "#breakdown", Current: d == *u.query.By})
	}
	return links
}

func dimensionTitle(d meter.Dimension) string {
	return ui.Capital(strings.ReplaceAll(d.String(), "_", " "))
}

// choices lists a filter's values. The current one is there even if it is now only history.
func (u *usageView) choices(d meter.Dimension, names []string) []ui.Option {
	if current := u.query.Where[d]; current != "" && !slices.Contains(names, current) {
		names = append(names, current)
	}
	return append([]ui.Option{{Label: "All"}}, ui.Options(names...)...)
}

func (u *usageView) clientNames() (names []string) {
	for _, client := range u.Directory.Clients() {
		names = append(names, client.Name)
	}
	return names
}

// valueTitle is what to call a value of a dimension.
func (u *usageView) valueTitle(d meter.Dimension, value string) string {
	if key, err := u.Directory.Key(value); d == meter.Key && err == nil {
		return key.Client + " · " + keyTitle(key)
	}
	return cmp.Or(value, d.Blank())
}

// span says which days the page covers.
func (u *usageView) span() string {
	const day = "Jan 2, 2006"
	if u.problem != "" {
		return ""
	}
	first, last := u.query.From.In(u.Zone).Format(day), u.query.To.Add(-1).In(u.Zone).Format(day)
	switch {
	case u.query.From.IsZero():
		last = "Up to " + last
	case first != last:
		last = first + " to " + last
	}
	return last + " (" + u.Zone.String() + ")"
}
