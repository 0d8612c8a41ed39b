package health

import (
	"context"

	"launchpad/internal/base/pages"
)

func checkCapacity(_ context.Context, box Box) []result {
	if box.Daemon == nil {
		return nil
	}
	var results []result
	for _, overload := range box.Daemon.Overloads {
		fix := `"launchpad capacity" shows what its turns wait for`
		if overload.Advice != nil {
			fix = overload.Advice.Text
		}
		results = append(results, result{
			grade: Warn, severity: Warning, page: pages.CapacityOf(overload.Model),
			subject: overload.Model, text: "is overloaded: " + overload.How, fix: fix,
		})
	}
	if len(results) == 0 {
		return passed("No model", "is overloaded")
	}
	return results
}
