package app

import "launchpad/internal/ops/capacity/bench"

// openBenchmarks returns the runner of benchmarks. Close cancels one that still runs.
func (a *App) openBenchmarks() *bench.Runner {
	runner := bench.NewRunner(a.db, a.log, bench.Hosted(a.fleet, a.gateway))
	a.onClose(func() error {
		runner.Close()
		return nil
	})
	return runner
}
