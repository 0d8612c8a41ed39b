package api

import (
	"time"

	"launchpad/gpu/energy"
	"launchpad/internal/admin"
)

type historyQuery struct {
	Hours int `query:"hours" default:"24" minimum:"1" maximum:"24"`
	Step  int `query:"step_minutes" default:"5" minimum:"1" maximum:"60"`
}

type gpuHistory struct {
	Series map[string][]energy.GPUPoint `json:"series" doc:"By the GPU's UUID, oldest first."`
}

type costQuery struct {
	Range string `query:"range" doc:"As for usage. With no range, from or to, all readings count."`
	From  string `query:"from" doc:"As for usage."`
	To    string `query:"to" doc:"As for usage."`
}

type newFigures struct {
	Electricity   amount `json:"electricity_per_kwh" doc:"Dollars."`
	HardwarePrice amount `json:"hardware_price" doc:"Dollars, for the whole machine."`
	LifetimeYears amount `json:"lifetime_years"`
	InService     string `json:"in_service,omitempty" doc:"The day on which the lifetime began. Left out, it began at the first reading."`
	Revision      string `json:"revision,omitempty" doc:"If given, the change is refused unless this is still the figures' revision."`
}

type suggestion struct {
	Model    string `json:"model"`
	Range    string `json:"range,omitempty" doc:"The range whose suggestion to apply. Left out, all readings count."`
	Revision string `json:"revision,omitempty" doc:"If given, it must still be the revision of the model's price."`
}

func (a *api) gpus() {
	route(a, "GET /gpus", "Read the GPUs", func(string, *none) (admin.GPUReport, error) { return a.GPUReport(), nil })
	route(a, "GET /gpus/history", "Get GPU history", func(_ string, in *historyQuery) (gpuHistory, error) {
		return gpuHistory{a.Energy.History(a.Now(), time.Duration(in.Hours)*time.Hour, time.Duration(in.Step)*time.Minute)}, nil
	})
	route(a, "GET /gpus/cost", "Get true cost", func(_ string, in *costQuery) (energy.TrueCost, error) {
		return a.TrueCost(in.Range, in.From, in.To)
	})
	route(a, "POST /gpus/cost/apply", "Apply suggested rates", func(by string, in *body[suggestion]) (admin.ModelPrice, error) {
		report, err := a.TrueCost(in.Body.Range, "", "")
		if err != nil {
			return admin.ModelPrice{}, err
		}
		return a.ApplySuggestedRates(by, in.Body.Model, report, in.Body.Revision)
	})
	route(a, "GET /gpus/cost/figures", "Get the cost figures", func(string, *none) (admin.CostSettings, error) { return a.CostSettings() })
	route(a, "PUT /gpus/cost/figures", "Set the cost figures", func(by string, in *body[newFigures]) (admin.CostSettings, error) {
		f := in.Body
		return a.SetCostFigures(by, energy.TypedFigures{
			Electricity: string(f.Electricity), HardwarePrice: string(f.HardwarePrice), LifetimeYears: string(f.LifetimeYears), InService: f.InService,
		}, f.Revision)
	})
	route(a, "DELETE /gpus/cost/figures", "Clear the cost figures", func(by string, _ *none) (admin.CostSettings, error) {
		return a.ClearCostFigures(by, "")
	})
}
