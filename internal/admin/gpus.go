package admin

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"time"

	"launchpad/engine"
	"launchpad/gpu"
	"launchpad/gpu/energy"
	"launchpad/internal/base/problem"
	"launchpad/pricing"
)

// GPUReport is the GPUs' present condition.
type GPUReport struct {
	gpu.Snapshot
	Tenants map[string][]energy.Tenant `json:"memory_by_engine" doc:"By the GPU's UUID."`
	Faults  []energy.XidTally          `json:"errors" doc:"The last 30 days' Xid errors, newest first."`
	// Measured is true once any energy has been recorded.
	Measured bool `json:"-"`
}

// GPUReport reads the GPUs, who is on them, and their errors.
func (s *Service) GPUReport(who Principal) (GPUReport, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return GPUReport{}, err
	}
	var models []engine.Status
	for _, model := range s.models() {
		models = append(models, model.Status)
	}
	r := GPUReport{Snapshot: s.gpus(), Tenants: map[string][]energy.Tenant{}, Faults: s.energy.Faults(s.now()), Measured: s.energy.Measured()}
	for _, d := range r.Devices {
		r.Tenants[d.UUID] = energy.Tenants(d, models)
	}
	return r, nil
}

// GPUHistory returns each GPU's readings over a length of time, oldest first, by its UUID.
func (s *Service) GPUHistory(who Principal, length, step time.Duration) (map[string][]energy.GPUPoint, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return s.energy.History(s.now(), length, step), nil
}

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
func (s *Service) ApplySuggestedRates(who Principal, model, rangeName, revision string) (ModelPrice, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return ModelPrice{}, err
	}
	report, err := s.TrueCost(who, rangeName, "", "")
	if err != nil {
		return ModelPrice{}, err
	}
	i := slices.IndexFunc(report.Models, func(c energy.ModelCost) bool { return c.Model == model })
	switch {
	case i < 0:
		return ModelPrice{}, problem.Invalid("model", "no model named %q was measured on a GPU in this range", model)
	case report.Models[i].Suggested == nil:
		return ModelPrice{}, problem.Conflict("model", "no rates can be suggested yet; %s", cmp.Or(report.Models[i].Cause, report.Cause))
	}
	return s.reprice(who, "price.update", model, revision, func() error { return s.book.Override(model, *report.Models[i].Suggested, s.now()) })
}

// CostSettings are the operator's figures for electricity and hardware.
type CostSettings struct {
	Figures  *energy.Figures `json:"figures,omitempty" doc:"Left out until they are entered."`
	Revision string          `json:"revision" doc:"Changes whenever the figures do."`
}

// CostSettings reads the figures.
func (s *Service) CostSettings(who Principal) (CostSettings, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return CostSettings{}, err
	}
	return s.costSettings()
}

func (s *Service) costSettings() (CostSettings, error) {
	figures, err := s.energy.Figures()
	if figures == nil {
		return CostSettings{Revision: "unset"}, err
	}
	return CostSettings{figures, strconv.FormatInt(figures.Changed.UnixNano(), 36)}, nil
}

// SetCostFigures replaces the figures. Unless revision is "", it must be their current one.
func (s *Service) SetCostFigures(who Principal, typed energy.TypedFigures, revision string) (CostSettings, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return CostSettings{}, err
	}
	figures, err := typed.Parse()
	if err != nil {
		return CostSettings{}, err
	}
	if figures.InService, _, err = ParseDay("in_service", typed.InService, s.zone); err != nil {
		return CostSettings{}, err
	}
	figures.Changed = s.now()
	if day := figures.InService; !day.IsZero() && (day.After(figures.Changed) || day.Year() < 2000) {
		return CostSettings{}, problem.Invalid("in_service", "must be a day from the year 2000 to today")
	}
	return s.changeFigures(who, "cost_figures.update", &figures, revision)
}

// ClearCostFigures removes the figures, so that true cost is unknown again.
func (s *Service) ClearCostFigures(who Principal, revision string) (CostSettings, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return CostSettings{}, err
	}
	return s.changeFigures(who, "cost_figures.clear", nil, revision)
}

func (s *Service) changeFigures(who Principal, action string, figures *energy.Figures, revision string) (CostSettings, error) {
	s.repricing.Lock()
	defer s.repricing.Unlock()
	before, err := s.costSettings()
	if err != nil {
		return before, err
	}
	was := DescribeFigures(before.Figures, s.zone)
	if revision != "" && revision != before.Revision {
		return before, problem.Conflict("", "someone else just changed these figures to: %s; try again to replace them", was)
	}
	if err := s.energy.SetFigures(figures); err != nil {
		return before, fmt.Errorf("save cost figures: %w", err)
	}
	if err := s.audit(who, action, "electricity and hardware", was, DescribeFigures(figures, s.zone)); err != nil {
		return before, err
	}
	return s.costSettings()
}

// DescribeFigures puts the figures in a line of words.
func DescribeFigures(f *energy.Figures, zone *time.Location) string {
	if f == nil {
		return "not entered"
	}
	since, unit := "the first reading", "years"
	if !f.InService.IsZero() {
		since = f.InService.In(zone).Format(time.DateOnly)
	}
	if f.LifetimeYears.String() == "1" {
		unit = "year"
	}
	return fmt.Sprintf("electricity at %s a kWh, and hardware at %s over %s %s from %s",
		pricing.Exact(f.Electricity), pricing.Exact(f.HardwarePrice), f.LifetimeYears, unit, since)
}
