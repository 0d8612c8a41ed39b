package health

import (
	"context"
	"slices"

	"launchpad/internal/base/pages"
	"launchpad/internal/base/words"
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

// checkStrandedClients reports the clients that are restricted to models which are all gone.
func checkStrandedClients(_ context.Context, box Box) []result {
	if box.Daemon == nil || box.Daemon.Directory == nil {
		return nil
	}
	exists := func(model string) bool {
		_, found := box.Daemon.Router.Target(model)
		return found
	}
	var stranded []string
	for _, client := range box.Daemon.Directory.Clients() {
		if len(client.Models) > 0 && !client.Suspended && !slices.ContainsFunc(client.Models, exists) {
			stranded = append(stranded, client.Name)
		}
	}
	if len(stranded) == 0 {
		return nil
	}
	return []result{{
		grade: Warn, severity: Warning, page: pages.Client(stranded[0]),
		subject: words.Plural(len(stranded), "client"),
		text:    "may use only models that no longer exist, so every request is refused: " + words.Some(stranded),
		fix:     "allow each another model, or bring the model back",
	}}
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
