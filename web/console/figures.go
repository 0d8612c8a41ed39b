package console

import (
	"cmp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/shopspring/decimal"

	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/web/admin"
	"launchpad/web/ui"
)

// maxBars bounds a chart, and maxGroups a breakdown.
const maxBars, maxGroups = 92, 100

// column is one figure of a meter.Totals.
type column struct {
	name, title string
	value       func(*meter.Totals) decimal.Decimal
	money       bool
	wide        bool // left out on narrow screens
}

func counted(name, title string, wide bool, count func(*meter.Totals) int64) column {
	return column{name, title, func(t *meter.Totals) decimal.Decimal { return decimal.NewFromInt(count(t)) }, false, wide}
}

var (
	requestsColumn = counted("requests", "Requests", false, func(t *meter.Totals) int64 { return t.Requests })
	freshColumn    = counted("fresh", "Fresh input", true, func(t *meter.Totals) int64 { return t.Fresh })
	readsColumn    = counted("reads", "Cache reads", true, func(t *meter.Totals) int64 { return t.CacheRead })
	writesColumn   = counted("writes", "Cache writes", true, func(t *meter.Totals) int64 { return t.CacheWrite })
	outputColumn   = counted("output", "Output", true, func(t *meter.Totals) int64 { return t.Output })
	costColumn     = column{"cost", "Estimated cost", func(t *meter.Totals) decimal.Decimal { return t.Cost }, true, false}

	columns = []column{requestsColumn, freshColumn, readsColumn, writesColumn, outputColumn, costColumn}
)

func (c column) text(t *meter.Totals) string {
	if c.money {
		return pricing.Format(c.value(t))
	}
	return ui.Count(c.value(t).IntPart())
}

// tokenColumns leaves cache writes out unless there are some, which only a provider makes.
func tokenColumns(total meter.Totals) []column {
	if total.CacheWrite > 0 {
		return []column{freshColumn, readsColumn, outputColumn, writesColumn}
	}
	return []column{freshColumn, readsColumn, outputColumn}
}

func (u *usageView) columns() []column {
	return append(append([]column{requestsColumn}, tokenColumns(u.usage.Totals)...), costColumn)
}

// groups is the breakdown's first rows, and the sum of the rest, so that it still adds up.
func (u *usageView) groups() (shown []meter.Group, others int, rest meter.Totals) {
	shown = u.usage.Groups[:min(len(u.usage.Groups), maxGroups)]
	for _, group := range u.usage.Groups[len(shown):] {
		rest.Add(&group.Totals)
	}
	return shown, len(u.usage.Groups) - len(shown), rest
}

func requestsNote(t meter.Totals) string {
	var notes []string
	if t.Failed > 0 {
		notes = append(notes, ui.Count(t.Failed)+" failed")
	}
	if t.Refused > 0 {
		notes = append(notes, ui.Count(t.Refused)+" more refused")
	}
	return cmp.Or(strings.Join(notes, ", "), "None failed or refused")
}

// chartStep is the shortest period that gives a readable chart, or "" if none does.
func chartStep(f meter.Filter) meter.Window {
	for _, step := range []meter.Window{meter.Hour, meter.Day, meter.Month} {
		if !f.From.IsZero() && admin.Points(f, step) <= maxBars {
			return step
		}
	}
	return ""
}

func (u *usageView) chartName() string {
	if name := u.params.Get("chart"); name == "cost" || name == "requests" {
		return name
	}
	return "tokens"
}

func (u *usageView) chartLinks() (links []ui.Link) {
	for _, name := range []string{"tokens", "cost", "requests"} {
		links = append(links, ui.Link{Label: ui.Capital(name), URL: u.with("chart", name), Current: name == u.chartName()})
	}
	return links
}

func (u *usageView) chart() ui.Chart {
	chart := ui.Chart{Title: ui.Capital(u.chartName()) + " by " + string(u.query.Step), Least: 1, Tick: compact}
	series := tokenColumns(u.usage.Totals)
	switch u.chartName() {
	case "requests":
		series = []column{requestsColumn}
	case "cost":
		series, chart.Least = []column{costColumn}, 0.01
		chart.Tick = func(value float64) string { return pricing.Format(decimal.NewFromFloat(value)) }
	}
	for _, c := range series {
		chart.Series = append(chart.Series, c.title)
	}
	for _, point := range u.usage.Series {
		bar := barAt(point.Start, u.query.Step)
		for _, c := range series {
			bar.Values = append(bar.Values, c.value(&point.Totals).InexactFloat64())
			bar.Texts = append(bar.Texts, c.text(&point.Totals))
		}
		chart.Bars = append(chart.Bars, bar)
	}
	return chart
}

func barAt(start time.Time, step meter.Window) ui.Bar {
	short, full := "Jan 2", "Mon, Jan 2, 2006"
	switch step {
	case meter.Minute, meter.Hour:
		short, full = "15:04", "Jan 2, 15:04 MST"
	case meter.Month:
		short, full = "Jan", "January 2006"
	}
	return ui.Bar{Label: start.Format(short), Period: start.Format(full)}
}

// compact writes a round count in a few characters, such as 1.5M.
func compact(count float64) string {
	value, prefix := humanize.ComputeSI(count)
	return humanize.FtoaWithDigits(value, 1) + strings.Replace(prefix, "G", "B", 1)
}
