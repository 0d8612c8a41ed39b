package alerts

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"launchpad/internal/ops/health"
)

func failedModel() health.Concern {
	return health.Concern{Check: "engine", Severity: health.Critical, Subject: "coder", Text: "has failed at " + time.Now().String()}
}

// watchModel starts watching a box that always has a warning. Its model has failed while the result is true.
func (r *rig) watchModel() *atomic.Bool {
	failed := new(atomic.Bool)
	go r.WatchHealth(r.t.Context(), func(context.Context) []health.Concern {
		concerns := []health.Concern{{Check: "disk", Severity: health.Warning, Subject: "The disk"}}
		if failed.Load() {
			concerns = append(concerns, failedModel())
		}
		return concerns
	})
	return failed
}

// wantsTypes checks the types of the alerts, newest first, and that the webhook got each once.
func (r *rig) wantsTypes(want ...string) {
	r.t.Helper()
	var got []string
	for _, alert := range r.List() {
		got = append(got, alert.Type)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(got, want) || len(r.got) != len(want) {
		r.t.Errorf("the alerts are %q and %d were sent, want %q", got, len(r.got), want)
	}
}

func TestALastingFaultAlertsOnceAndSoDoesItsEnd(t *testing.T) {
	withRig(t, func(r *rig) {
		must(r.SetWebhook("http://127.0.0.1/hook", ""))
		failed := r.watchModel()

		failed.Store(true)
		pass(checkEvery)
		failed.Store(false)
		pass(time.Hour)
		r.wantsTypes()

		for range 3 {
			failed.Store(true)
			pass(time.Hour)
			failed.Store(false)
			pass(time.Minute)
		}
		r.wantsTypes("health.critical")

		pass(recoveredAfter)
		r.restart()
		r.wantsTypes("health.recovered", "health.critical")
	})
}

func TestAFaultIsSentEvenIfTheStoreCannotBeWritten(t *testing.T) {
	withRig(t, func(r *rig) {
		must(r.SetWebhook("http://127.0.0.1/hook", ""))
		must(0, r.db.Close())
		r.watchModel().Store(true)
		pass(time.Hour)
		r.wantsTypes("health.critical")
	})
}

func TestNoFaultAlertsWhileAlertsAreOff(t *testing.T) {
	withRig(t, func(r *rig) {
		must(0, r.SetThresholds(nil))
		r.watchModel().Store(true)
		pass(time.Hour)
		r.wantsTypes()
	})
}
