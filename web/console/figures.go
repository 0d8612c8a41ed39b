package console

import (
	"cmp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/shopspring/decimal"

	"launchpad/internal/admin"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/web/ui"
)

// maxBars bounds a chart.
const maxBars = 92

// column is one figure of some requests, for a table or a chart.
type column struct {
	name, title string
	value       func(*meter.Group) (figure *decimal.Decimal, causeIfNil string)
	money       bool
	// wide is true for a column that narrow screens leave out.
	wide bool
}

func counted(name, title string, wide bool, count func(*meter.Group) int64) column {
	return column{name, title, func(g *meter.Group) (*decimal.Decimal, string) { return new(decimal.NewFromInt(count(g))), "" }, false, wide}
}

// saved is a column of optimization savings.
func saved(name, title string, wide bool, amount func(*meter.Savings) *decimal.Decimal) column {
	return column{name, title, func(g *meter.Group) (*decimal.Decimal, string) { return amount(&g.Savings), g.Savings.Missing }, true, wide}
}

var (
	requestsColumn = counted("requests", "Requests", false, func(g *meter.Group) int64 { return g.Requests })
	freshColumn    = counted("fresh", "Fresh input", true, func(g *meter.Group) int64 { return g.Fresh })
	readsColumn    = counted("reads", "Cache reads", true, func(g *meter.Group) int64 { return g.CacheRead })
	writesColumn   = counted("writes", "Cache writes", true, func(g *meter.Group) int64 { return g.CacheWrite })
	outputColumn   = counted("output", "Output", true, func(g *meter.Group) int64 { return g.Output })

	costColumn = column{"cost", "Estimated cost", func(g *meter.Group) (*decimal.Decimal, string) {
		if g.Pending > 0 && g.Cost.IsZero() {
			return nil, "the model has no price"
		}
		return &g.Cost, ""
	}, true, false}
	onBoxColumn = column{"on_box", "On-box savings", func(g *meter.Group) (*decimal.Decimal, string) {
		return g.Savings.OnBox, g.Savings.OnBoxMissing
	}, true, false}
	netColumn = saved("net", "Net savings", false, func(s *meter.Savings) *decimal.Decimal { return s.Net })
)

// sum adds a column over groups. It is unknown only if all of them are.
func (c column) sum(groups []meter.Group) (sum *decimal.Decimal, cause string) {
	for i := range groups {
		value, missing := c.value(&groups[i])
		if value == nil {
			cause = missing
			continue
		}
		sum = new(value.Add(*cmp.Or(sum, &decimal.Zero)))
	}
	return sum, cause
}

func (c column) text(value *decimal.Decimal) string {
	switch {
	case value == nil:
		return ui.Missing
	case c.money:
		return pricing.Format(*value)
	}
	return ui.Count(value.IntPart())
}

// tokenColumns leaves cache writes out unless there are some, which only a provider makes.
func tokenColumns(total meter.Totals) []column {
	if total.CacheWrite > 0 {
		return []column{freshColumn, readsColumn, outputColumn, writesColumn}
	}
	return []column{freshColumn, readsColumn, outputColumn}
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

// partly marks the note of an amount that leaves unpriced requests out.
func partly(t meter.Totals, note string) string {
	if t.Pending > 0 {
		return "Partial: " + ui.Plural(t.Pending, "request") + " unpriced"
	}
	return note
}

// partlySaved is partly for a saving, which also leaves out the requests that leftOut tells of.
func partlySaved(t meter.Totals, leftOut, note string) string {
	if leftOut != "" {
		return "Partial: " + leftOut
	}
	return partly(t, note)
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

// chartOf stacks some columns, all of money or all of counts, over a series.
func chartOf(what string, series []meter.Point, step meter.Window, columns ...column) ui.Chart {
	chart := ui.Chart{Title: what + " by " + string(step), Least: 1, Tick: compact}
	if columns[0].money {
		chart.Least = 0.01
		chart.Tick = func(value float64) string { return pricing.Format(decimal.NewFromFloat(value)) }
	}
	for _, c := range columns {
		chart.Series = append(chart.Series, c.title)
	}
	for _, point := range series {
		bar := barAt(point.Start, step)
		for _, c := range columns {
			value, _ := c.value(&meter.Group{Totals: point.Totals, Analysis: point.Analysis})
			bar.Values = append(bar.Values, cmp.Or(value, &decimal.Zero).InexactFloat64())
			bar.Texts = append(bar.Texts, c.text(value))
		}
		chart.Bars = append(chart.Bars, bar)
	}
	return chart
}

func barAt(start time.Time, step meter.Window) ui.Bar {
	short := "Jan 2"
	full := "Mon, Jan 2, 2006"
	switch step {
	case meter.Minute, meter.Hour:
		short = "15:04"
		full = "Jan 2, 15:04 MST"
	case meter.Week:
		full = "Week of Jan 2, 2006"
	case meter.Month:
		short = "Jan"
		full = "January 2006"
	}
	return ui.Bar{Label: start.Format(short), Period: start.Format(full)}
}

// compact writes a round count in a few characters, such as 1.5M.
func compact(count float64) string {
	value, prefix := humanize.ComputeSI(count)
	return humanize.FtoaWithDigits(value, 1) + strings.Replace(prefix, "G", "B", 1)
}
