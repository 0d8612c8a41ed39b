package api

import (
	"net/http"
	"time"

	"launchpad/gpu/energy"
	"launchpad/internal/admin"
	"launchpad/internal/store/setting"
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
	Electricity   amount           `json:"electricity_per_kwh" doc:"Dollars."`
	HardwarePrice amount           `json:"hardware_price" doc:"Dollars, for the whole machine."`
	LifetimeYears amount           `json:"lifetime_years"`
	InService     string           `json:"in_service,omitempty" doc:"The day on which the lifetime began. Left out, it began at the first reading."`
	Revision      setting.Revision `json:"revision,omitempty" doc:"If given, the change is refused unless this is still the figures' revision."`
}

type suggestion struct {
	Model    string           `json:"model"`
	Range    string           `json:"range,omitempty" doc:"The range whose suggestion to apply. Left out, all readings count."`
	Revision setting.Revision `json:"revision,omitempty" doc:"If given, it must still be the revision of the model's price."`
}

func (a *api) gpus() {
	route(a, operation{"GET /gpus", "read-gpus", http.StatusOK, admin.View, "Read the GPUs"},
		func(c call, _ *none) (admin.GPUReport, error) {
			return a.service.GPUReport(c.who)
		})
	route(a, operation{"GET /gpus/history", "get-gpu-history", http.StatusOK, admin.View, "Get GPU history"},
		func(c call, in *historyQuery) (gpuHistory, error) {
			series, err := a.service.GPUHistory(c.who, time.Duration(in.Hours)*time.Hour, time.Duration(in.Step)*time.Minute)
			return gpuHistory{series}, err
		})
	route(a, operation{"GET /gpus/cost", "get-true-cost", http.StatusOK, admin.View, "Get true cost"},
		func(c call, in *costQuery) (energy.TrueCost, error) {
			return a.service.TrueCost(c.who, in.Range, in.From, in.To)
		})
	revised(a, operation{"POST /gpus/cost/apply", "apply-suggested-rates", http.StatusOK, admin.Change, "Apply suggested rates"},
		func(c call, in *body[suggestion]) (setting.Current[admin.ModelPrice], error) {
			return taggedPrice(a.service.ApplySuggestedRates(c.who, c.seen(in.Body.Revision), in.Body.Model, in.Body.Range))
		})
	revised(a, operation{"GET /gpus/cost/figures", "get-cost-figures", http.StatusOK, admin.View, "Get the cost figures"},
		func(c call, _ *none) (setting.Current[admin.CostSettings], error) {
			return taggedCosts(a.service.CostSettings(c.who))
		})
	revised(a, operation{"PUT /gpus/cost/figures", "set-cost-figures", http.StatusOK, admin.Change, "Set the cost figures"},
		func(c call, in *body[newFigures]) (setting.Current[admin.CostSettings], error) {
			typed := energy.TypedFigures{
				Electricity:   string(in.Body.Electricity),
				HardwarePrice: string(in.Body.HardwarePrice),
				LifetimeYears: string(in.Body.LifetimeYears),
				InService:     in.Body.InService,
			}
			return taggedCosts(a.service.SetCostFigures(c.who, c.seen(in.Body.Revision), typed))
		})
	revised(a, operation{"DELETE /gpus/cost/figures", "clear-cost-figures", http.StatusOK, admin.Change, "Clear the cost figures"},
		func(c call, _ *none) (setting.Current[admin.CostSettings], error) {
			return taggedCosts(a.service.ClearCostFigures(c.who, c.ifMatch))
		})
}

func taggedCosts(costs admin.CostSettings, err error) (setting.Current[admin.CostSettings], error) {
	return at(costs.Revision, costs), err
}
