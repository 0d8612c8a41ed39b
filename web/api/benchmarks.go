package api

import (
	"net/http"

	"launchpad/internal/admin"
	"launchpad/internal/ops/capacity/bench"
)

type newBenchmark struct {
	Model string `json:"model" doc:"A hosted model."`
	bench.Options
}

type benchmarkList struct {
	Benchmarks []bench.Run `json:"benchmarks" doc:"The last 50, the newest first."`
}

func (a *api) benchmarks() {
	route(a, operation{"POST /benchmarks", "start-benchmark", http.StatusAccepted, admin.Change, "Start a benchmark"},
		func(c call, in *body[newBenchmark]) (bench.Run, error) {
			return a.service.StartBenchmark(c.who, in.Body.Model, in.Body.Options)
		})
	route(a, operation{"GET /benchmarks", "list-benchmarks", http.StatusOK, admin.View, "List benchmarks"},
		func(c call, _ *none) (benchmarkList, error) {
			runs, err := a.service.Benchmarks(c.who)
			return benchmarkList{runs}, err
		})
	route(a, operation{"GET /benchmarks/{id}", "get-benchmark", http.StatusOK, admin.View, "Get a benchmark"},
		func(c call, in *identified) (bench.Run, error) {
			return a.service.Benchmark(c.who, in.ID)
		})
	route(a, operation{"POST /benchmarks/{id}/cancel", "cancel-benchmark", http.StatusOK, admin.Change, "Cancel a benchmark"},
		func(c call, in *identified) (bench.Run, error) {
			return a.service.CancelBenchmark(c.who, in.ID)
		})
}
