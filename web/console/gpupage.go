package console

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/a-h/templ"

	"launchpad/gpu"
	"launchpad/gpu/energy"
	"launchpad/internal/admin"
	"launchpad/internal/base/pages"
	"launchpad/web/ui"
)

const gpusPath = pages.GPUs

// gpuView is the GPUs page. Its choices are in the address.
type gpuView struct {
	*visit
	params   url.Values
	gpus     admin.GPUReport
	history  map[string][]energy.GPUPoint
	cost     energy.TrueCost
	settings admin.CostSettings
}

func showGPUs(v *visit) (_ templ.Component, err error) {
	g := &gpuView{visit: v, params: v.c.Request.URL.Query(), gpus: lookUp(v, v.service.GPUReport)}
	g.history, err = v.service.GPUHistory(v.who, g.period().length, g.period().step)
	if err != nil {
		return nil, err
	}
	g.settings, err = v.service.CostSettings(v.who)
	if err != nil {
		return nil, err
	}
	g.cost, err = v.service.TrueCost(v.who, g.costRange(), "", "")
	return gpusPage(g), err
}

// historyPeriod is a length of history on offer, and the time that one bar covers.
type historyPeriod struct {
	name, title  string
	length, step time.Duration
}

var historyPeriods = []historyPeriod{
	{"1h", "1 hour", time.Hour, time.Minute},
	{"6h", "6 hours", 6 * time.Hour, 10 * time.Minute},
	{"24h", "24 hours", energy.HistoryLength, 30 * time.Minute},
}

func (g *gpuView) period() historyPeriod {
	i := slices.IndexFunc(historyPeriods, func(p historyPeriod) bool { return p.name == cmp.Or(g.params.Get("history"), "24h") })
	return historyPeriods[max(i, 0)]
}

func (g *gpuView) choice(label, name, value, current, section string) ui.Link {
	return ui.Link{Label: label, URL: address(gpusPath, g.params, name, value) + "#" + section, Current: value == current}
}

func (g *gpuView) periodLinks() (links []ui.Link) {
	for _, p := range historyPeriods {
		links = append(links, g.choice(p.title, "history", p.name, g.period().name, "history"))
	}
	return links
}

// charted lists the GPUs that have history, even those that can no longer be read.
func (g *gpuView) charted() (uuids []string) {
	for uuid := range g.history {
		uuids = append(uuids, uuid)
	}
	slices.SortFunc(uuids, func(a, b string) int { return cmp.Compare(g.title(a), g.title(b)) })
	return uuids
}

// chosen is the GPU whose history shows. There must be some history.
func (g *gpuView) chosen() string {
	if uuid := g.params.Get("gpu"); g.history[uuid] != nil {
		return uuid
	}
	return g.charted()[0]
}

func (g *gpuView) gpuLinks() (links []ui.Link) {
	for _, uuid := range g.charted() {
		links = append(links, g.choice(g.title(uuid), "gpu", uuid, g.chosen(), "history"))
	}
	return links
}

// title is a GPU's number, or the start of its UUID if it is gone.
func (g *gpuView) title(uuid string) string {
	if i := slices.IndexFunc(g.gpus.Devices, func(d gpu.Device) bool { return d.UUID == uuid }); i >= 0 {
		return fmt.Sprint("GPU ", g.gpus.Devices[i].Index)
	}
	return fmt.Sprintf("%.12s", uuid)
}

func (g *gpuView) xidsWatched() bool {
	return slices.ContainsFunc(g.gpus.Devices, func(d gpu.Device) bool { return d.XidsWatched })
}

func (g *gpuView) occupied() bool {
	return slices.ContainsFunc(g.gpus.Devices, func(d gpu.Device) bool { return len(g.gpus.Tenants[d.UUID]) > 0 })
}

// gpuMetrics are the charts of a GPU's history. value gives nil for what was not read.
var gpuMetrics = []struct {
	title, unit string
	value       func(energy.GPUPoint) *float64
}{
	{"Utilization", "%", func(p energy.GPUPoint) *float64 { return p.UtilizationPercent }},
	{"Memory", " GiB", func(p energy.GPUPoint) *float64 { return inUnits(p.MemoryUsedBytes, 1<<30) }},
	{"Power", " W", func(p energy.GPUPoint) *float64 { return p.PowerWatts }},
	{"Peak temperature", " °C", func(p energy.GPUPoint) *float64 { return inUnits(p.TemperatureCelsius, 1) }},
}

func inUnits[N uint32 | float64](reading *N, unit float64) *float64 {
	if reading == nil {
		return nil
	}
	return new(float64(*reading) / unit)
}

func (g *gpuView) charts() (charts []ui.Chart) {
	for _, metric := range gpuMetrics {
		text := func(value float64) string { return fmt.Sprintf("%.0f%s", value, metric.unit) }
		chart := ui.Chart{Title: metric.title, Series: []string{metric.title}, Tick: text, Least: 1}
		if metric.unit == "%" {
			chart.Step = 25
		}
		for _, p := range g.history[g.chosen()] {
			start := p.Start.In(g.site.Zone)
			bar := ui.Bar{Label: start.Format("15:04"), Period: start.Format("Jan 2, 15:04"), Values: []float64{0}, Texts: []string{"No readings"}}
			if value := metric.value(p); value != nil {
				bar.Values[0] = *value
				bar.Texts[0] = text(*value)
			}
			if p.Slowed {
				bar.Texts[0] += ", throttled"
			}
			chart.Bars = append(chart.Bars, bar)
		}
		charts = append(charts, chart)
	}
	return charts
}
