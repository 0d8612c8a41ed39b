package health

import (
	"context"
	"fmt"
	"slices"
	"time"

	"launchpad/internal/base/pages"
	"launchpad/internal/base/words"
	"launchpad/internal/ops/incident"
)

const (
	// outageSpan is how long an engine's outage stays a concern after it has ended.
	outageSpan = time.Hour
	// outagesRead bounds how many of the newest incidents are looked at.
	outagesRead = 200
)

// checkOutages reports the models that had an engine down lately. One that is still down is checkModels's to report.
func checkOutages(_ context.Context, box Box) []result {
	if box.Daemon == nil || box.Daemon.Incidents == nil {
		return nil
	}
	recent := box.Daemon.Incidents.List(incident.Query{Limit: outagesRead})
	var results []result
	for _, model := range box.Daemon.Models {
		outages := slices.DeleteFunc(slices.Clone(recent), func(i incident.Incident) bool {
			return i.Kind != incident.EngineDown || i.Model != model.Name || !i.Lasts() && box.Now.Sub(i.Ended) >= outageSpan
		})
		if len(outages) == 0 || !Up(model.State) || slices.ContainsFunc(model.Replicas, isDown) {
			continue
		}
		newest := outages[0]
		results = append(results, result{
			grade: Warn, severity: Warning, page: pages.Model(model.Name),
			subject: model.Name,
			text: fmt.Sprintf("serves now, after %s in the last hour. %s, %s",
				words.Plural(len(outages), "outage"), words.Capital(words.Between(box.Now, newest.Began)), newest.Sentence()),
			fix: `"launchpad incidents" and the model's log say what happened`,
		})
	}
	if len(results) == 0 {
		return passed("No engine", "has come back from an outage in the last hour")
	}
	return results
}

// AsIncidents returns the critical concerns, for the history. It leaves out those about engines, which the fleet reports as they happen.
func AsIncidents(concerns []Concern) (incidents []incident.Incident) {
	for _, c := range concerns {
		if c.Severity == Critical && c.Check != engineCheck {
			incidents = append(incidents, incident.Incident{Kind: incident.Concern, Check: c.Check, Subject: c.Subject, Text: c.Text})
		}
	}
	return incidents
}
