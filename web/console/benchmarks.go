package console

import (
	"slices"
	"time"

	"launchpad/engine/spec"
	"launchpad/internal/base/problem"
	"launchpad/internal/ops/capacity/bench"
	"launchpad/web/ui"
)

var capacityActions = map[string]action{"start-benchmark": startBenchmark, "cancel-benchmark": cancelBenchmark}

var (
	benchPauses     = []ui.Option{{Value: "5m", Label: "People at work: up to 5 minutes"}, {Value: "10s", Label: "Agents that never rest: up to 10 seconds"}}
	benchTimeLimits = []ui.Option{{Value: "1h", Label: "1 hour"}, {Value: "15m", Label: "15 minutes, for a rough figure"}, {Value: "4h", Label: "4 hours"}}
)

func startBenchmark(v *visit) (outcome, error) {
	var options bench.Options
	for field, into := range map[string]*spec.Duration{"pause": &options.Pause, "time_limit": &options.TimeLimit} {
		if err := into.UnmarshalText([]byte(v.form(field))); err != nil {
			return outcome{}, problem.Invalid(field, "%v", err)
		}
	}
	run, err := v.service.StartBenchmark(v.who, v.subject(), options)
	return notice("The benchmark of "+run.Model+" has started.", err)
}

func cancelBenchmark(v *visit) (outcome, error) {
	run, err := v.service.CancelBenchmark(v.who, v.subject())
	return notice("The benchmark of "+run.Model+" has ended.", err)
}

// benchmarksOf returns the benchmark that runs, of any model, and those of one model that have ended.
func (v *visit) benchmarksOf(model string) (running *bench.Run, ended []bench.Run) {
	runs := lookUp(v, v.service.Benchmarks)
	if i := slices.IndexFunc(runs, func(run bench.Run) bool { return run.State == bench.Running }); i >= 0 {
		running = new(runs[i])
	}
	return running, slices.DeleteFunc(runs, func(run bench.Run) bool { return run.Model != model || run.State == bench.Running })
}

// benchRemarks is all that a result's reader should know besides its figure.
func benchRemarks(run bench.Run) []string {
	remarks := []string{"Pauses of up to " + time.Duration(run.Options.Pause).String() + "."}
	if run.State != bench.Done {
		remarks = append(remarks, ui.Sentence(string(run.State)+": "+run.Cause))
	}
	return append(remarks, run.Notes...)
}
