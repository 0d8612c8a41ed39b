package health

import (
	"context"
	"fmt"
	"slices"
	"time"

	"launchpad/engine"
	"launchpad/engine/driver"
	"launchpad/engine/failure"
	"launchpad/internal/base/pages"
	"launchpad/internal/route"
)

// Up reports whether a model or an engine serves, or is only unloaded until its next request.
func Up(state engine.State) bool {
	return state == engine.StateReady || state == engine.StateUnloaded
}

func isDown(replica engine.ReplicaStatus) bool {
	return replica.State == engine.StateFailed || replica.State == engine.StateRestarting
}

func checkModels(ctx context.Context, box Box) []result {
	if box.Daemon == nil {
		return checkModelsCanStart(ctx, box)
	}
	if len(box.Daemon.Models) == 0 {
		return []result{{
			grade:   Warn,
			subject: "The box", text: "has no model",
			fix: `add one in the console or under models in the config; "journalctl -u launchpad" shows how far a starter model has come`,
		}}
	}
	var results []result
	for _, model := range box.Daemon.Models {
		found := checkModel(model, box)
		found.subject = model.Name
		found.page = pages.Model(model.Name)
		results = append(results, found)
		results = append(results, checkNotices(model)...)
	}
	return results
}

// checkModelsCanStart looks for the program and the weights of each model in the config.
func checkModelsCanStart(ctx context.Context, box Box) []result {
	if len(box.Config.Models) == 0 {
		return skipped("The config", "lists no model; others are checked while the daemon runs")
	}
	var results []result
	for _, spec := range box.Config.Models {
		found := result{grade: OK, subject: spec.Name, text: "has what it needs to start"}
		if err := driver.Preflight(ctx, box.Config.StateDir, spec); err != nil {
			fix := engineFix(spec.Engine, failure.KindOf(err), failure.PathOf(err))
			found = result{grade: Fail, subject: spec.Name, text: "cannot start: " + err.Error(), fix: fix}
		}
		results = append(results, found)
	}
	return results
}

// checkModel returns the worst that can be said of a model. Its caller fills in the subject and the page.
func checkModel(model engine.Status, box Box) result {
	fix := engineFix(model.Engine, model.CauseKind, model.CausePath)
	switch model.State {
	case engine.StateFailed:
		return result{grade: Fail, severity: Critical, text: "has failed, and " + whenDown(model.Name, box) + ": " + model.Cause, fix: fix}
	case engine.StateRestarting:
		// This is not critical, because requests wait for the restart.
		return result{grade: Fail, severity: Warning, text: "has an engine down: " + model.Cause, fix: fix}
	}
	if i := slices.IndexFunc(model.Replicas, isDown); i >= 0 {
		replica := model.Replicas[i]
		fix = engineFix(model.Engine, replica.CauseKind, replica.CausePath)
		return result{grade: Warn, severity: Warning, text: "has an engine down: " + replica.Cause, fix: fix}
	}
	if d := model.Deployment; d != nil && d.Stage.Failed() {
		fix = readTheLog + `, or dismiss this on its page or with "launchpad model dismiss"`
		return result{grade: Warn, severity: Warning, text: "was not replaced, and keeps its earlier settings: " + d.Cause, fix: fix}
	}
	if Up(model.State) {
		return result{grade: OK, text: "is " + string(model.State)}
	}
	starting := result{
		grade: Warn,
		text:  fmt.Sprintf("is still %s, since %s", model.State, model.Since.In(box.Config.Zone).Format(time.TimeOnly)),
		fix:   "wait, or " + fix,
	}
	// A start needs attention only if something went wrong before it.
	if model.Cause != "" {
		starting.severity = Warning
		starting.text += ": " + model.Cause
	}
	return starting
}

// whenDown says what becomes of the requests for a model that has failed.
func whenDown(model string, box Box) string {
	if box.Daemon.Router == nil {
		return route.Refused
	}
	return box.Daemon.Router.WhenDown(model)
}
