package admin

import (
	"fmt"
	"time"

	"launchpad/internal/ops/capacity/bench"
)

// StartBenchmark begins to measure how many developers a hosted model carries. Benchmark follows it.
func (s *Service) StartBenchmark(who Principal, model string, options bench.Options) (bench.Run, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return bench.Run{}, err
	}
	return s.benchmarks.Start(model, who.name, options, func(run bench.Run) error {
		return s.logAction(who, "benchmark.start", run.Model, fmt.Sprint("for at most ", time.Duration(run.Options.TimeLimit)))
	})
}

// CancelBenchmark stops a benchmark if it still runs, and returns what it found.
func (s *Service) CancelBenchmark(who Principal, id string) (bench.Run, error) {
	if err := who.may(Change, wholeAppliance); err != nil {
		return bench.Run{}, err
	}
	return s.benchmarks.Cancel(id, func(run bench.Run) error { return s.logAction(who, "benchmark.cancel", run.Model, "") })
}

// Benchmarks lists the latest benchmarks, the newest first.
func (s *Service) Benchmarks(who Principal) ([]bench.Run, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	return s.benchmarks.Runs()
}

// Benchmark reads one benchmark.
func (s *Service) Benchmark(who Principal, id string) (bench.Run, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return bench.Run{}, err
	}
	return s.benchmarks.Run(id)
}
