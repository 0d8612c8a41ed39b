package console

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/a-h/templ"

	"launchpad/engine"
	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/base/pages"
	"launchpad/internal/cli/connect"
	"launchpad/internal/ops/health"
	"launchpad/meter"
	"launchpad/web/ui"
)

type overview struct {
	*visit
	box admin.Appliance
	// hours is a series over the last day, and days one over the last 30.
	recent, hours, days, month admin.Usage
	// usageErr is why the ledger could not give those sums. The page then leaves them out.
	usageErr error
	concerns []health.Concern
	// firstRun is true until a client has had an answer.
	firstRun bool
}

func showOverview(v *visit) (templ.Component, error) {
	if v.who.IsLead() {
		return showLeadOverview(v)
	}
	o := &overview{visit: v, box: v.appliance()}
	since := func(from time.Time, step meter.Window) admin.Usage {
		usage, err := v.service.Usage(v.who, admin.ProductionSince(from, v.now.In(v.site.Zone), step))
		o.usageErr = cmp.Or(o.usageErr, err)
		return usage
	}
	start := func(w meter.Window, t time.Time) time.Time {
		from, _ := w.Period(t, v.site.Zone)
		return from
	}
	o.recent = since(v.now.Add(-health.RecentSpan), "")
	o.hours = since(start(meter.Hour, v.now.Add(-23*time.Hour)), meter.Hour)
	o.days = since(start(meter.Day, v.now.AddDate(0, 0, -29)), meter.Day)
	o.month = since(start(meter.Month, v.now), "")
	o.firstRun = !answered(o.days.Totals) && !answered(since(time.Time{}, "").Totals)
	// The concerns are read last, so that they include any damage that the sums met.
	var err error
	o.concerns, err = v.service.Attention(v.c.Request.Context(), v.who)
	return overviewPage(o), err
}

func (o *overview) concernsOf(severity health.Severity) []health.Concern {
	return slices.DeleteFunc(slices.Clone(o.concerns), func(c health.Concern) bool {
		// Every page already has a banner while enforcement is off.
		return c.Severity != severity || c.Page == pages.Enforcement
	})
}

func (o *overview) health() (ui.Tone, string) {
	switch {
	case len(o.concernsOf(health.Critical)) > 0:
		return ui.Danger, "Needs attention"
	case o.serves() && len(o.concernsOf(health.Warning)) > 0:
		return ui.Warning, "Serving, with warnings"
	case o.serves():
		return ui.Good, "Serving"
	case slices.ContainsFunc(o.box.Models, func(m admin.Model) bool { return m.Cause != "" }):
		return ui.Warning, "Restarting"
	case len(o.box.Models) > 0:
		return ui.Warning, "Starting"
	}
	return ui.Neutral, "No model yet"
}

func answered(t meter.Totals) bool { return t.Requests > t.Failed }

func (o *overview) today() meter.Totals { return o.days.Series[len(o.days.Series)-1].Totals }

// load sums the models' requests and slots.
func (o *overview) load() (running, slots, waiting int) {
	for _, m := range o.box.Models {
		running += m.InFlight
		slots += m.Concurrency
		waiting += m.Waiting
	}
	return running, slots, waiting
}

// recentRate writes a recent count for each unit of time.
func recentRate(count int64, unit time.Duration) string {
	each := float64(count) * float64(unit) / float64(health.RecentSpan)
	switch {
	case count > 0 && each < 0.1:
		return "<0.1"
	case count > 0 && each < 10:
		return fmt.Sprintf("%.1f", each)
	}
	return ui.Count(int64(math.Round(each)))
}

func (o *overview) serves() bool {
	return slices.ContainsFunc(o.box.Models, func(m admin.Model) bool { return m.State == engine.StateReady || m.State == engine.StateUnloaded })
}

func (o *overview) hasKey() bool {
	return slices.ContainsFunc(lookUp(o.visit, o.service.Clients), func(client access.Client) bool {
		keys, _ := o.service.Keys(o.who, client.Name) // A client that was just deleted has none.
		return len(keys) > 0
	})
}

// setup is each agent's set-up for a key that may use the allowed models.
func (v *visit) setup(key string, allowed []string) []connect.Snippet {
	endpoint := lookUpBy(v, v.service.Endpoint, allowed)
	endpoint.URL = v.origin()
	endpoint.Key = key
	if v.site.CA != nil {
		endpoint.CAFile = "~/" + savedCA
	}
	return connect.Snippets(endpoint)
}

// cacheShare is how much of the prompts the engines did not have to compute, and what to say of it.
func cacheShare(t meter.Totals) (share, note string) {
	switch {
	case t.Prompt() == 0:
		return ui.Missing, "No prompts yet"
	case t.CacheUnreported > 0 && t.CacheRead == 0:
		return ui.Missing, "The engine does not report it"
	case t.CacheUnreported > 0:
		return ui.Percent(t.CacheRead, t.Prompt()), "Not reported for " + ui.Plural(t.CacheUnreported, "request")
	}
	return ui.Percent(t.CacheRead, t.Prompt()), "Of this month’s prompt tokens"
}
