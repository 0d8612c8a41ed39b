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
}

// GPUReport reads the GPUs, who is on them, and their errors.
func (s *Service) GPUReport() GPUReport {
	var models []engine.Status
	for _, model := range s.Models() {
		models = append(models, model.Status)
	}
	r := GPUReport{s.GPUs(), map[string][]energy.Tenant{}, s.Energy.Faults(s.Now())}
	for _, d := range r.Devices {
		r.Tenants[d.UUID] = energy.Tenants(d, models)
	}
	return r
}

// TrueCost reports on a named range, or on the days or times from and to. With none of them, it covers all readings.
func (s *Service) TrueCost(name, from, to string) (energy.TrueCost, error) {
	params := url.Values{"range": {name}, "from": {from}, "to": {to}}
	maps.DeleteFunc(params, func(_ string, values []string) bool { return values[0] == "" })
	start, end, err := s.parseRange(params)
	if err != nil {
		return energy.TrueCost{}, err
	}
	return s.Energy.TrueCost(start, end, s.Now())
}

// ApplySuggestedRates makes the rates that a report suggests for a model its override.
func (s *Service) ApplySuggestedRates(by, model string, report energy.TrueCost, revision string) (ModelPrice, error) {
	i := slices.IndexFunc(report.Models, func(c energy.ModelCost) bool { return c.Model == model })
	switch {
	case i < 0:
		return ModelPrice{}, problem.Invalid("model", "no model named %q was measured on a GPU in this range", model)
	case report.Models[i].Suggested == nil:
		return ModelPrice{}, problem.Conflict("model", "no rates can be suggested yet; %s", cmp.Or(report.Models[i].Cause, report.Cause))
	}
	return s.reprice(by, "price.update", model, revision, func() error { return s.Book.Override(model, *report.Models[i].Suggested, s.Now()) })
}

// CostSettings are the operator's figures for electricity and hardware.
type CostSettings struct {
	Figures  *energy.Figures `json:"figures,omitempty" doc:"Left out until they are entered."`
	Revision string          `json:"revision" doc:"Changes whenever the figures do."`
}

// CostSettings reads the figures.
func (s *Service) CostSettings() (CostSettings, error) {
	figures, err := s.Energy.Figures()
	if figures == nil {
		return CostSettings{Revision: "unset"}, err
	}
	return CostSettings{figures, strconv.FormatInt(figures.Changed.UnixNano(), 36)}, nil
}

// SetCostFigures replaces the figures. Unless revision is "", it must be their current one.
func (s *Service) SetCostFigures(by string, typed energy.TypedFigures, revision string) (CostSettings, error) {
	figures, err := typed.Parse()
	if err != nil {
		return CostSettings{}, err
	}
	if figures.InService, _, err = s.ParseDay("in_service", typed.InService); err != nil {
		return CostSettings{}, err
	}
	figures.Changed = s.Now()
	if day := figures.InService; !day.IsZero() && (day.After(figures.Changed) || day.Year() < 2000) {
		return CostSettings{}, problem.Invalid("in_service", "must be a day from the year 2000 to today")
	}
	return s.changeFigures(by, "cost_figures.update", &figures, revision)
}

// ClearCostFigures removes the figures, so that true cost is unknown again.
func (s *Service) ClearCostFigures(by, revision string) (CostSettings, error) {
	return s.changeFigures(by, "cost_figures.clear", nil, revision)
}

func (s *Service) changeFigures(by, action string, figures *energy.Figures, revision string) (CostSettings, error) {
	s.repricing.Lock()
	defer s.repricing.Unlock()
	before, err := s.CostSettings()
	if err != nil {
		return before, err
	}
	was := s.DescribeFigures(before.Figures)
	if revision != "" && revision != before.Revision {
		return before, problem.Conflict("", "someone else just changed these figures to: %s; try again to replace them", was)
	}
	if err := s.Energy.SetFigures(figures); err != nil {
		return before, fmt.Errorf("save cost figures: %w", err)
	}
	if err := s.audit(by, action, "electricity and hardware", was, s.DescribeFigures(figures)); err != nil {
		return before, err
	}
	return s.CostSettings()
}

// DescribeFigures puts the figures in a line of words.
func (s *Service) DescribeFigures(f *energy.Figures) string {
	if f == nil {
		return "not entered"
	}
	since, unit := "the first reading", "years"
	if !f.InService.IsZero() {
		since = f.InService.In(s.Zone).Format(time.DateOnly)
	}
	if f.LifetimeYears.String() == "1" {
		unit = "year"
	}
	return fmt.Sprintf("electricity at %s a kWh, and hardware at %s over %s %s from %s",
		pricing.Exact(f.Electricity), pricing.Exact(f.HardwarePrice), f.LifetimeYears, unit, since)
}
