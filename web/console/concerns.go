package console

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"launchpad/engine"
	"launchpad/internal/disk"
	"launchpad/meter"
	"launchpad/quota"
	"launchpad/web/admin"
	"launchpad/web/ui"
)

// maxSpent bounds the nearly spent limits that the overview names.
const maxSpent = 3

// A concern is a sentence about something that needs attention. Its subject links to where that is dealt with.
type concern struct {
	tone               ui.Tone
	url, subject, text string
}

func ofTone(tone ui.Tone, all []concern) []concern {
	return slices.DeleteFunc(slices.Clone(all), func(c concern) bool { return c.tone != tone })
}

func (o *overview) note(tone ui.Tone, url, subject, format string, args ...any) {
	o.concerns = append(o.concerns, concern{tone, url, subject, strings.TrimSuffix(fmt.Sprintf(format, args...), ".") + "."})
}

func (o *overview) health() (ui.Tone, string) {
	switch {
	case len(ofTone(ui.Danger, o.concerns)) > 0:
		return ui.Danger, "Needs attention"
	case o.serves():
		return ui.Good, "Serving"
	case len(o.box.Models) > 0:
		return ui.Warning, "Starting"
	}
	return ui.Neutral, "No model yet"
}

func (o *overview) findConcerns() error {
	if err := o.Ledger.Err(); err != nil {
		o.note(ui.Danger, requestsPath, "Requests", "are refused, since the ledger cannot be written: %v", err)
	}
	for _, m := range o.box.Models {
		o.examineModel(m)
	}
	for _, d := range o.box.GPUs.Devices {
		if name := fmt.Sprint("GPU ", d.Index); d.Cause != "" {
			o.note(ui.Danger, gpusPath, name, "cannot be read: %s", d.Cause)
		} else if d.UncorrectedECC != nil && *d.UncorrectedECC > 0 {
			o.note(ui.Danger, gpusPath, name, "has had uncorrected memory errors")
		}
	}
	if faults := o.Energy.Faults(o.now); len(faults) > 0 && o.now.Sub(faults[0].Last) < 24*time.Hour {
		o.note(ui.Warning, gpusPath, "A GPU", "raised Xid %d %s: %s", faults[0].Code, ui.Between(o.now, faults[0].Last), faults[0].Meaning)
	}
	for _, p := range o.Providers.Providers() {
		if p.Problem != "" {
			o.note(ui.Danger, providersPath, p.Name, "cannot be used: %s", p.Problem)
		}
	}
	if space, err := disk.At(o.StateDir); err == nil && space.FreeBytes < space.Reserve() {
		o.note(ui.Warning, configurationsPath+"#retention", "The disk", "has only %s free, and requests are refused once it is full", ui.Bytes(space.FreeBytes))
	}
	if failure := o.Backups.Status().Error; failure != "" {
		o.note(ui.Warning, configurationsPath+"#backups", "The last backup", "failed: %s", failure)
	}
	if failed := o.recent.Totals.Failed; failed > 0 {
		o.note(ui.Warning, address(requestsPath, nil, "kind", "failed"), ui.Plural(failed, "request"), "failed in the last 5 minutes")
	}
	if pending := o.days.Totals.Pending; pending > 0 {
		o.note(ui.Warning, pricingPath, "A price is missing", "for %s, so the spend shown is too low", ui.Plural(pending, "request"))
	}
	return o.examineLimits()
}

func (o *overview) examineModel(m admin.Model) {
	down := slices.IndexFunc(m.Replicas, func(r engine.ReplicaStatus) bool {
		return r.Cause != "" && (r.State == engine.StateFailed || r.State == engine.StateRestarting)
	})
	switch url, d := modelPath(m.Name), m.Deployment; {
	case m.State == engine.StateFailed:
		o.note(ui.Danger, url, m.Name, "has failed, and its requests are refused: %s", m.Cause)
	case down >= 0:
		o.note(ui.Warning, url, m.Name, "has an engine down: %s", m.Replicas[down].Cause)
	case d != nil && d.Stage.Ended() && d.Stage != engine.StageDone:
		o.note(ui.Warning, url, m.Name, "was not replaced, and keeps its earlier settings: %s", d.Cause)
	}
}

func (o *overview) examineLimits() error {
	gauges, err := o.gauges(o.Keeper.Owners()...)
	// A limit that only paces traffic fills and empties all the time.
	spent := slices.DeleteFunc(gauges, func(g gauge) bool { return g.Window == "" || g.Window == meter.Minute || g.used < nearlySpent })
	for _, g := range spent[:min(len(spent), maxSpent)] {
		url, subject := limitsPath(), ui.Capital(g.String())
		if g.Scope == quota.Client {
			url, subject = clientPath(g.Name), g.Name
		}
		o.note(ui.Warning, url, subject, "%s its %s, which resets %s", g.spent(), g.Describe(o.now), ui.Between(o.now, g.ResetsAt))
	}
	if more := len(spent) - maxSpent; more > 0 {
		o.note(ui.Warning, limitsPath(), "Other limits", "are nearly used up too: %d more", more)
	}
	return err
}
