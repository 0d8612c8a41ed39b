package console

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/a-h/templ"

	"launchpad/internal/base/pages"
	"launchpad/internal/ops/capacity"
	"launchpad/web/ui"
)

// capacityPeriods are the lengths of history on offer, in days.
var capacityPeriods = []int{1, 7, capacity.HistoryDays}

// capacityView is the Capacity page, which shows one model. Its choices are in the address.
type capacityView struct {
	*visit
	params url.Values
	report capacity.Report
	// model is the chosen one of the report's, and is zero if there is none.
	model capacity.ModelReport
}

func showCapacity(v *visit) (_ templ.Component, err error) {
	p := &capacityView{visit: v, params: v.c.Request.URL.Query()}
	days, _ := strconv.Atoi(p.params.Get("days"))
	if !slices.Contains(capacityPeriods, days) {
		days = 7
	}
	p.report, err = v.service.Capacity(v.who, days)
	if err != nil {
		return nil, err
	}
	if models := p.report.Models; len(models) > 0 {
		chosen := cmp.Or(p.params.Get("model"), lookUp(v, v.service.ListModels).DefaultModel)
		i := slices.IndexFunc(models, func(m capacity.ModelReport) bool { return m.Model == chosen })
		p.model = models[max(i, 0)]
	}
	return capacityPage(p), nil
}

func (p *capacityView) modelLinks() (links []ui.Link) {
	for _, m := range p.report.Models {
		link := ui.Link{Label: m.Model, URL: address(pages.Capacity, p.params, "model", m.Model), Current: m.Model == p.model.Model}
		if m.Overloaded {
			link.Label += " (overloaded)"
		}
		links = append(links, link)
	}
	return links
}

func (p *capacityView) periodLinks() (links []ui.Link) {
	for _, days := range capacityPeriods {
		target := address(pages.Capacity, p.params, "days", strconv.Itoa(days)) + "#history"
		links = append(links, ui.Link{Label: capacity.PeriodName(days), URL: target, Current: days == p.report.Days})
	}
	return links
}

// headroomFigure is the page's headline: how many more developers, with its sign.
func headroomFigure(h capacity.Headroom) string {
	switch {
	case h.More == nil:
		return ui.Missing
	case *h.More > 0:
		return fmt.Sprint("+", *h.More)
	case *h.More < 0:
		return fmt.Sprint("−", -*h.More)
	}
	return "0"
}

func headroomNote(h capacity.Headroom) string {
	if h.Carried == nil {
		return "Not known yet"
	}
	if h.AtMost > 0 {
		return fmt.Sprintf("Carries %d to %d; the peak was %d", *h.Carried, h.AtMost, h.Peak)
	}
	return fmt.Sprintf("Carries about %d; the peak was %d", *h.Carried, h.Peak)
}

// cacheTone warns of a working set that a cache cannot hold, unless a second cache stands behind it.
func cacheTone(workingSet, size int64, isLast bool) ui.Tone {
	if isLast && workingSet > size {
		return ui.Warning
	}
	return ui.Neutral
}

// capacityCharts are the charts of a model's history. least is the smallest step that text can label.
var capacityCharts = []struct {
	title string
	least float64
	value func(capacity.Figures) float64
	text  func(float64) string
}{
	{"Most developers", 1, func(f capacity.Figures) float64 { return float64(f.PeakDevelopers) }, func(n float64) string { return ui.Count(int(n)) }},
	{"Largest working set, in tokens", 1000, func(f capacity.Figures) float64 { return float64(f.PeakWorkingSet) }, tokensText},
	{"Wait of nine turns in ten", 0.5, func(f capacity.Figures) float64 { return f.WaitP90 }, capacity.Seconds},
	{"Tokens lost to eviction", 1000, func(f capacity.Figures) float64 { return float64(f.LostReads) }, tokensText},
}

func tokensText(tokens float64) string { return capacity.Tokens(int64(tokens)) }

func (p *capacityView) charts() (charts []ui.Chart) {
	label := "Jan 2"
	if p.report.Days == 1 {
		label = "15:04"
	}
	for _, metric := range capacityCharts {
		chart := ui.Chart{Title: metric.title, Series: []string{metric.title}, Tick: metric.text, Least: metric.least}
		for _, point := range p.model.Series {
			start, value := point.Start.In(p.site.Zone), metric.value(point.Figures)
			end := start.Add(time.Duration(p.report.Days) * time.Hour)
			period := start.Format("Jan 2, 15:04") + " to " + end.Format("Jan 2, 15:04")
			chart.Bars = append(chart.Bars, ui.Bar{Label: start.Format(label), Period: period, Values: []float64{value}, Texts: []string{metric.text(value)}})
		}
		charts = append(charts, chart)
	}
	return charts
}
