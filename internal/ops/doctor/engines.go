package doctor

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"launchpad/engine"
	"launchpad/meter"
)

func (e *exam) engines(ctx context.Context) {
	switch {
	case e.Daemon == nil && len(e.Config.Models) == 0:
		e.note("engine", Skip, "", "the config lists no model; others are checked while the daemon runs")
	case e.Daemon == nil:
		for _, spec := range e.Config.Models {
			if err := spec.Preflight(ctx, e.Config.StateDir); err != nil {
				e.note("engine", Fail, engineFix(spec.Engine, err.Error()), "%s: %v", spec.Name, err)
			} else {
				e.ok("engine", "%s has what it needs to start", spec.Name)
			}
		}
	case len(e.Daemon.Models) == 0:
		e.note("engine", Warn, `add one in the console or under models in the config; "journalctl -u launchpad" shows how far a starter model has come`, "there is no model")
	default:
		for _, model := range e.Daemon.Models {
			e.running(model)
		}
	}
}

func isDown(state engine.State) bool {
	return state == engine.StateFailed || state == engine.StateRestarting
}

func (e *exam) running(model engine.Status) {
	down := slices.IndexFunc(model.Replicas, func(r engine.ReplicaStatus) bool { return isDown(r.State) })
	switch {
	case isDown(model.State):
		e.note("engine", Fail, engineFix(model.Engine, model.Cause), "%s is down: %s", model.Name, model.Cause)
	case model.State != engine.StateReady && model.State != engine.StateUnloaded:
		e.note("engine", Warn, "wait, or "+engineFix(model.Engine, model.Cause), "%s is still %s, since %s", model.Name, model.State, model.Since.In(e.Config.Zone).Format(time.TimeOnly))
	case down >= 0:
		r := model.Replicas[down]
		e.note("engine", Warn, engineFix(model.Engine, r.Cause), "%s serves without %s: %s", model.Name, r.Name, r.Cause)
	default:
		e.ok("engine", "%s is %s", model.Name, model.State)
	}
}

var hiddenPath = regexp.MustCompile(`[\s"](/home|/root|/tmp)/`)

func engineFix(kind, cause string) string {
	switch {
	case kind == engine.Attached:
		return "start that server, or correct the model's url and api_key"
	case hiddenPath.MatchString(cause):
		return "correct that path; under systemd, /home, /root and /tmp are hidden, so move the files or add BindReadOnlyPaths to the unit"
	case strings.Contains(cause, "missing weights"):
		return "correct the model's source"
	case kind == engine.Command:
		return "correct the model's command; the console shows its log"
	case strings.Contains(cause, "not found"), strings.HasPrefix(cause, "exec: "):
		return fmt.Sprintf(`run "launchpad engine install %s", or correct the model's binary`, kind)
	}
	return "read the model's log in the console, and correct its settings"
}

var cacheFixes = map[string]string{
	engine.VLLM:     "start vLLM with --enable-prompt-tokens-details, and without --no-enable-prefix-caching",
	engine.SGLang:   "start SGLang with --enable-cache-report",
	engine.LlamaCpp: "upgrade llama-server",
}

// cacheReporting goes by the last day's requests, or else by the model's smoke test.
func (e *exam) cacheReporting() {
	if e.Daemon == nil {
		e.note("cache", Skip, "", "whether engines report cached tokens is checked while the daemon runs")
		return
	}
	for _, model := range e.Daemon.Models {
		var server string
		for _, r := range model.Replicas {
			server = cmp.Or(server, r.Server)
		}
		fix := cmp.Or(cacheFixes[server], "use a server that sends usage.prompt_tokens_details.cached_tokens")
		day, err := e.Daemon.Ledger.Totals(meter.Filter{From: e.Now.Add(-24 * time.Hour), Where: map[meter.Dimension]string{meter.Model: model.Name}})
		counted, smoke := day.Requests-day.CacheHits-day.Estimated-day.Failed, cacheTest(model)
		switch {
		case err != nil:
			e.note("cache", Skip, "", "%s: %v", model.Name, err)
		case day.CacheUnreported > 0 && day.CacheUnreported >= counted:
			e.note("cache", Warn, fix, "%s reported no cached tokens in the last day, so its prompts are priced in full", model.Name)
		case counted > 0 || smoke.Verdict == engine.VerdictPassed:
			e.ok("cache", "%s reports cached tokens", model.Name)
		case smoke.Verdict == engine.VerdictWarning:
			e.note("cache", Warn, fix, "%s: %s", model.Name, smoke.Detail)
		default:
			e.note("cache", Skip, "", "%s has answered no request in the last day", model.Name)
		}
	}
}

func cacheTest(model engine.Status) (check engine.SmokeCheck) {
	if model.Deployment != nil {
		if i := slices.IndexFunc(model.Deployment.Smoke, func(c engine.SmokeCheck) bool { return c.Name == "cached_tokens" }); i >= 0 {
			return model.Deployment.Smoke[i]
		}
	}
	return check
}
