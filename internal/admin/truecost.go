package admin

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/gpu/energy"
	"launchpad/internal/base/problem"
	"launchpad/internal/base/words"
	"launchpad/internal/store/setting"
	"launchpad/pricing"
)

// TrueCost reports on a named range, or on the days or times from and to. With none of them, it covers all readings.
func (s *Service) TrueCost(who Principal, name, from, to string) (energy.TrueCost, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return energy.TrueCost{}, err
	}
	params := url.Values{"range": {name}, "from": {from}, "to": {to}}
	maps.DeleteFunc(params, func(_ string, values []string) bool { return values[0] == "" })
	start, end, err := s.parseRange(params)
	if err != nil {
		return energy.TrueCost{}, err
	}
	return s.energy.TrueCost(start, end, s.now())
}

// ApplySuggestedRates makes the rates that a named range's readings suggest for a model its override.
func (s *Service) ApplySuggestedRates(who Principal, seen setting.Revision, model, rangeName string) (ModelPrice, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return ModelPrice{}, err
	}
	report, err := s.TrueCost(who, rangeName, "", "")
	if err != nil {
		return ModelPrice{}, err
	}
	i := slices.IndexFunc(report.Models, func(c energy.ModelCost) bool { return c.Model == model })
	if i < 0 {
		return ModelPrice{}, problem.Invalid("model", "no model named %q was measured on a GPU in this range", model)
	}
	measured := report.Models[i]
	if measured.Suggested == nil {
		return ModelPrice{}, problem.Conflict("model", "no rates can be suggested yet; %s", cmp.Or(measured.Cause, report.Cause))
	}
	return s.reprice(who, model, func(change *setting.Change) error { return s.override(change, seen, model, *measured.Suggested) })
}

// CostSettings are the operator's figures for electricity and hardware.
type CostSettings struct {
	Figures  *energy.Figures  `json:"figures,omitempty" doc:"Left out until they are entered."`
	Revision setting.Revision `json:"revision" doc:"Changes whenever the figures do."`
}

// CostSettings reads the figures.
func (s *Service) CostSettings(who Principal) (CostSettings, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return CostSettings{}, err
	}
	return s.costSettings(), nil
}

func (s *Service) costSettings() CostSettings {
	current := s.energy.Figures()
	return CostSettings{Figures: current.Value, Revision: current.Revision}
}

// SetCostFigures replaces the figures.
func (s *Service) SetCostFigures(who Principal, seen setting.Revision, typed energy.TypedFigures) (CostSettings, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return CostSettings{}, err
	}
	figures, err := typed.Parse()
	if err != nil {
		return CostSettings{}, err
	}
	inService, _, err := ParseDay("in_service", typed.InService, s.zone)
	if err != nil {
		return CostSettings{}, err
	}
	now := s.now()
	if !inService.IsZero() && (inService.After(now) || inService.Year() < 2000) {
		return CostSettings{}, problem.Invalid("in_service", "must be a day from the year 2000 to today")
	}
	figures.InService = inService
	figures.Changed = now
	return s.changeFigures(who, seen, "cost_figures.update", &figures)
}

// ClearCostFigures removes the figures, so that true cost is unknown again.
func (s *Service) ClearCostFigures(who Principal, seen setting.Revision) (CostSettings, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return CostSettings{}, err
	}
	return s.changeFigures(who, seen, "cost_figures.clear", nil)
}

func (s *Service) changeFigures(who Principal, seen setting.Revision, action string, figures *energy.Figures) (CostSettings, error) {
	err := s.apply(who, func(change *setting.Change) error {
		before := s.energy.Figures().Value
		change.Log(action, "electricity and hardware", fromTo(DescribeFigures(before, s.zone), DescribeFigures(figures, s.zone)))
		return s.energy.SetFigures(change, seen, figures)
	})
	return s.costSettings(), err
}

// DescribeFigures puts the figures in a line of words.
func DescribeFigures(f *energy.Figures, zone *time.Location) string {
	if f == nil {
		return "not entered"
	}
	since := "the first reading"
	if !f.InService.IsZero() {
		since = f.InService.In(zone).Format(time.DateOnly)
	}
	return fmt.Sprintf("electricity at %s a kWh, and hardware at %s over %s from %s",
		pricing.Exact(f.Electricity), pricing.Exact(f.HardwarePrice), DescribeLifetime(f.LifetimeYears), since)
}

// DescribeLifetime writes years as they were most likely typed, in a form that can be typed back: "3 years", "30 months".
func DescribeLifetime(years decimal.Decimal) string {
	months := years.Mul(decimal.NewFromInt(12)).Round(4)
	switch {
	case years.IsInteger():
		return words.Plural(years.IntPart(), "year")
	case months.IsInteger():
		return words.Plural(months.IntPart(), "month")
	case years.Equal(years.Round(4)):
		return years.String() + " years"
	}
	return months.String() + " months"
}
