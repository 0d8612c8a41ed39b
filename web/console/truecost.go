package console

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/shopspring/decimal"

	"launchpad/gpu/energy"
	"launchpad/internal/admin"
	"launchpad/pricing"
	"launchpad/web/ui"
)

var gpusActions = map[string]action{
	"set-figures": func(v *visit) (outcome, error) {
		_, err := v.service.SetCostFigures(v.who, v.seen(), energy.TypedFigures{
			Electricity: v.form("electricity_per_kwh"), HardwarePrice: v.form("hardware_price"),
			LifetimeYears: v.form("lifetime_years"), InService: v.form("in_service"),
		})
		return atCost(v, "Costs saved."), err
	},
	"clear-figures": func(v *visit) (outcome, error) {
		_, err := v.service.ClearCostFigures(v.who, v.seen())
		return atCost(v, "Costs removed."), err
	},
	// The form carries the rates, since the suggestion moves on while it is being read.
	"apply-rates": func(v *visit) (outcome, error) {
		_, err := v.service.SetPrice(v.who, v.seen(), v.subject(), typedRates(v.form))
		return atCost(v, "Rates applied. They price the next request."), err
	},
}

func atCost(v *visit, text string) outcome {
	return outcome{notice: text, next: v.c.Request.URL.RequestURI() + "#cost"}
}

func (g *gpuView) costRange() string { return cmp.Or(g.params.Get("range"), "7d") }

func (g *gpuView) costRangeLinks() (links []ui.Link) {
	for _, r := range admin.Ranges {
		links = append(links, g.choice(r.Title, "range", r.Name, g.costRange(), "cost"))
	}
	return links
}

// figureFields open with the current figures.
func (g *gpuView) figureFields() []ui.Field {
	fields := []ui.Field{
		{Name: "electricity_per_kwh", Label: "Electricity", Mode: "decimal", Help: "Dollars per kWh, like 0.12."},
		{Name: "hardware_price", Label: "Hardware price", Mode: "decimal", Help: "Dollars, for the whole machine."},
		{Name: "lifetime_years", Label: "Lifetime", Help: "Years, like 3, or 30 months."},
		{Name: "in_service", Label: "In service since", Type: "date", Help: "If blank, the first reading."},
	}
	if f := g.settings.Figures; f != nil {
		fields[0].Value = f.Electricity.String()
		fields[1].Value = f.HardwarePrice.String()
		fields[2].Value = admin.DescribeLifetime(f.LifetimeYears)
		if !f.InService.IsZero() {
			fields[3].Value = f.InService.In(g.site.Zone).Format(time.DateOnly)
		}
	}
	return fields
}

// costRow is a share of the energy that is no model's or no client's.
type costRow struct {
	title, help string
	energy.CostShare
}

// unowned lists those of the rows, and of the shares that no engine has, that are not empty.
func (g *gpuView) unowned(rows ...costRow) []costRow {
	rows = append(rows,
		costRow{"Other processes", "Not started by Launchpad", g.cost.Others},
		costRow{"Empty GPUs", "With nothing loaded", g.cost.Vacant},
		costRow{"Not measured", "Hardware, while there were no readings", g.cost.Unmeasured})
	return slices.DeleteFunc(rows, func(r costRow) bool { return r.Millijoules == 0 && (r.Cost == nil || r.Cost.IsZero()) })
}

func (g *gpuView) totalShare() energy.CostShare {
	return energy.CostShare{Millijoules: g.cost.Millijoules, Cost: g.cost.Total}
}

// servedPrice finds the price in force for a model, unless that is no longer served.
func (g *gpuView) servedPrice(model string) (admin.ModelPrice, bool) {
	return g.price(model), slices.Contains(g.modelNames(), model)
}

func (g *gpuView) energyNote() string {
	note := fmt.Sprintf("%.0f W on average", float64(g.cost.Millijoules)/1000/float64(max(g.cost.MeasuredSeconds, 1)))
	if g.cost.Partial {
		return note + "; measured " + ui.Percent(float64(g.cost.MeasuredSeconds), g.cost.To.Sub(g.cost.From).Seconds()) + " of the time"
	}
	return note
}

// costNote is what a tile of money says of itself.
func (g *gpuView) costNote(known string, metered bool) string {
	switch {
	case g.cost.Total == nil:
		return "Costs are not entered"
	case metered && g.cost.Partial:
		return "Partial: readings have gaps"
	}
	return known
}

func wattHours(millijoules int64) string {
	if millijoules < 3.6e9 {
		return fmt.Sprintf("%.1f Wh", float64(millijoules)/3.6e6)
	}
	return humanize.FormatFloat("#,###.##", float64(millijoules)/3.6e9) + " kWh"
}

func joules(amount decimal.Decimal) string {
	return humanize.SIWithDigits(energy.Significant(amount).InexactFloat64(), 2, "J")
}

func measuredRate(rate decimal.Decimal) string { return pricing.Exact(energy.Significant(rate)) }

func unitText(u energy.UnitCost) string {
	if u.Cost == nil {
		return joules(u.Joules)
	}
	return measuredRate(*u.Cost) + ", " + joules(u.Joules)
}
