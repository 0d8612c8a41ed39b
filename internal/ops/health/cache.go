package health

import (
	"cmp"
	"context"
	"time"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/meter"
)

func checkCacheReporting(_ context.Context, box Box) []result {
	if box.Daemon == nil {
		return skipped("Whether engines report cached tokens", "is checked while the daemon runs")
	}
	var results []result
	for _, model := range box.Daemon.Models {
		found := checkModelReportsCache(box, model)
		found.subject = model.Name
		results = append(results, found)
	}
	return results
}

// checkModelReportsCache goes by the last day's requests, or else by the model's smoke test.
func checkModelReportsCache(box Box, model engine.Status) result {
	day, err := box.Daemon.Ledger.Totals(meter.Filter{
		From:  box.Now.Add(-24 * time.Hour),
		Where: map[meter.Dimension]string{meter.Model: model.Name},
	})
	if err != nil {
		return result{grade: Skip, text: "has usage that cannot be read: " + err.Error()}
	}
	countedByEngine := day.Requests - day.CacheHits - day.Estimated - day.Failed
	smoke := cacheSmokeCheck(model)
	switch {
	case day.CacheUnreported > 0 && day.CacheUnreported >= countedByEngine:
		return result{grade: Warn, text: "reported no cached tokens in the last day, so its prompts are priced in full", fix: cacheFix(model)}
	case countedByEngine > 0 || smoke.Verdict == engine.VerdictPassed:
		return result{grade: OK, text: "reports cached tokens"}
	case smoke.Verdict == engine.VerdictWarning:
		return result{grade: Warn, text: "had a warning in its smoke test: " + smoke.Detail, fix: cacheFix(model)}
	}
	return result{grade: Skip, text: "has answered no request in the last day"}
}

func cacheFix(model engine.Status) string {
	var server string
	for _, replica := range model.Replicas {
		server = cmp.Or(server, replica.Server)
	}
	return cmp.Or(driver.ServerNamed(server).CacheAdvice, "use a server that sends usage.prompt_tokens_details.cached_tokens")
}

// cacheSmokeCheck returns the zero value for a model that has had no such test.
func cacheSmokeCheck(model engine.Status) engine.SmokeCheck {
	if model.Deployment == nil {
		return engine.SmokeCheck{}
	}
	for _, smoke := range model.Deployment.Smoke {
		if smoke.Name == engine.CheckCachedTokens {
			return smoke
		}
	}
	return engine.SmokeCheck{}
}
