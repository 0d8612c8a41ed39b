package app

import (
	"launchpad/internal/ops/capacity"
	"launchpad/internal/ops/capacity/bench"
)

// openCapacity starts watching the hosted models' load.
func (a *App) openCapacity() {
	a.capacity = capacity.Open(a.db, a.log, a.modelLoads)
	a.gateway.OnTurn(a.capacity.Observe)
	a.background(a.capacity.Run)
}

func (a *App) modelLoads() (models []capacity.Model) {
	for _, model := range a.fleet.Models() {
		models = append(models, capacity.Model{Status: model.Status(), Spec: model.Spec(), Load: a.gateway.Snapshot(model.Name())})
	}
	return models
}

// openBenchmarks returns the runner of benchmarks. Close cancels one that still runs.
func (a *App) openBenchmarks() *bench.Runner {
	runner := bench.NewRunner(a.db, a.log, bench.Hosted(a.fleet, a.gateway))
	a.onClose(func() error {
		runner.Close()
		return nil
	})
	return runner
}
