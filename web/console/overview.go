package console

import (
	"slices"

	"github.com/a-h/templ"

	"launchpad/engine"
	"launchpad/internal/connect"
	"launchpad/meter"
	"launchpad/web/admin"
	"launchpad/web/ui"
)

// maxAlerts bounds the nearly spent limits that the overview names.
const maxAlerts = 3

type overview struct {
	admin.Appliance
	today, month meter.Totals
	spent        []gauge
	setup        []connect.Snippet
	savings      templ.Component
}

func showOverview(v *visit) (templ.Component, error) {
	today, err := v.UsageIn("today")
	if err != nil {
		return nil, err
	}
	month, err := v.UsageIn("month")
	if err != nil {
		return nil, err
	}
	savings, err := showOnBox(v)
	if err != nil {
		return nil, err
	}
	gauges, err := v.gauges(v.Keeper.Owners()...)
	// A limit that only paces traffic fills and empties all the time.
	spent := slices.DeleteFunc(gauges, func(g gauge) bool { return g.Window == "" || g.Window == meter.Minute || g.used < nearlySpent })
	return overviewPage(overview{v.Status(), today.Totals, month.Totals, spent, v.setup("YOUR_KEY", nil), savings}), err
}

// setup is each agent's set-up for a key. It names the default model, unless
// that is not among those allowed.
func (v *visit) setup(key string, allowed []string) []connect.Snippet {
	endpoint := connect.Endpoint{URL: v.origin(), Key: key, Model: v.DefaultModel()}
	if v.CA != nil {
		endpoint.CAFile = "~/" + savedCA
	}
	if len(allowed) > 0 && !slices.Contains(allowed, endpoint.Model) {
		endpoint.Model, endpoint.Pinned = allowed[0], true
	}
	for _, model := range v.Models() {
		if model.Name == endpoint.Model {
			endpoint.ContextTokens = model.ContextTokens
		}
	}
	return connect.Snippets(endpoint)
}

func stateTone(state engine.State) ui.Tone {
	switch state {
	case engine.StateReady:
		return ui.Good
	case engine.StateFailed:
		return ui.Danger
	case engine.StateStopped:
		return ui.Neutral
	}
	return ui.Warning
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
