package health

import (
	"context"

	"launchpad/internal/base/pages"
	"launchpad/internal/route"
)

// checkDeadRoutes reports the names that lead to a model which is gone.
func checkDeadRoutes(_ context.Context, box Box) []result {
	if box.Daemon == nil || box.Daemon.Router == nil {
		return nil
	}
	var results []result
	for _, r := range box.Daemon.Router.Routes() {
		if len(r.Missing) == 0 || r.Inactive {
			continue
		}
		found := result{
			grade: Warn, severity: Warning, page: routePage(r),
			subject: r.Title(), text: r.Problem,
			fix: "give it another model or remove it, or bring the model back",
		}
		if r.Dead {
			found.grade = Fail
			found.severity = Critical
		}
		results = append(results, found)
	}
	if len(results) == 0 {
		return passed("Every alias and rule", "leads to a model")
	}
	return results
}

func routePage(r route.Route) string {
	switch {
	case r.Client != "":
		return pages.Client(r.Client)
	case r.Kind == route.AliasRoute || r.Kind == route.TierMapRoute:
		return pages.Names
	}
	return pages.Routing
}
