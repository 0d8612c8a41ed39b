package admin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"launchpad/engine"
	"launchpad/internal/base/disk"
	"launchpad/internal/base/words"
	"launchpad/internal/store"
	"launchpad/meter"
	"launchpad/quota"
)

const (
	// RecentSpan is how far back "right now" reaches.
	RecentSpan = 5 * time.Minute
	// NearlySpent is the share of a limit from which it needs attention.
	NearlySpent = 0.8
	// maxSpent bounds the nearly spent limits that are named.
	maxSpent = 3
)

// Severity is how urgent a concern is.
type Severity string

// The severities.
const (
	Critical Severity = "critical"
	Warning  Severity = "warning"
)

// Concern is a sentence about something that needs attention.
type Concern struct {
	Severity Severity `json:"severity" enum:"critical,warning"`
	Subject  string   `json:"subject"`
	Text     string   `json:"text" doc:"The rest of the sentence that the subject begins."`
	Page     string   `json:"page" doc:"The path of the console's page on which it is dealt with."`
}

type examination struct {
	*Service
	now      time.Time
	concerns []Concern
}

// Attention lists what needs attention, the critical first.
func (s *Service) Attention(who Principal) ([]Concern, error) {
	if err := who.may(View, wholeAppliance); err != nil {
		return nil, err
	}
	e := &examination{s, s.now(), []Concern{}}
	e.examineBox()
	err := errors.Join(e.examineTraffic(), e.examineLimits())
	slices.SortStableFunc(e.concerns, func(a, b Concern) int { return cmp.Compare(a.Severity, b.Severity) })
	return e.concerns, err
}

func (e *examination) note(severity Severity, page, subject, format string, args ...any) {
	e.concerns = append(e.concerns, Concern{severity, subject, strings.TrimSuffix(fmt.Sprintf(format, args...), ".") + ".", page})
}

func (e *examination) examineBox() {
	if err := e.ledger.Err(); err != nil {
		e.note(Critical, RequestsPath, "Requests", "are refused, since the ledger cannot be written: %v", err)
	}
	if err := e.ledger.Damage(); err != nil {
		e.note(Critical, ConfigurationsPath+"#backups", "The store", "is damaged, so some of the ledger cannot be read: %s. The cause: %v", store.DamageAdvice, err)
	}
	if jump, _ := e.ledger.ClockAhead(e.now); jump != nil { // A store that cannot be read is reported above.
		e.note(Warning, ConfigurationsPath+"#retention", "The clock", "%s", jump.Describe(e.now))
	}
	for _, m := range e.models() {
		e.examineModel(m)
	}
	for _, d := range e.gpus().Devices {
		if name := fmt.Sprint("GPU ", d.Index); d.Cause != "" {
			e.note(Critical, GPUsPath, name, "cannot be read: %s", d.Cause)
		} else if d.UncorrectedECC != nil && *d.UncorrectedECC > 0 {
			e.note(Critical, GPUsPath, name, "has had uncorrected memory errors")
		}
	}
	if faults := e.energy.Faults(e.now); len(faults) > 0 && e.now.Sub(faults[0].Last) < 24*time.Hour {
		e.note(Warning, GPUsPath, "A GPU", "raised Xid %d %s: %s", faults[0].Code, words.Between(e.now, faults[0].Last), faults[0].Meaning)
	}
	for _, p := range e.providers.Providers() {
		if p.Problem != "" {
			e.note(Critical, ConfigurationsPath+"#providers", p.Name, "cannot be used: %s", p.Problem)
		}
	}
	if space, err := disk.At(e.stateDir); err == nil && space.FreeBytes < space.Reserve() {
		e.note(Warning, ConfigurationsPath+"#retention", "The disk", "has only %s free, and requests are refused once it is full", words.Bytes(space.FreeBytes))
	}
	if failure := e.backups.Status().Error; failure != "" {
		e.note(Warning, ConfigurationsPath+"#backups", "The last backup", "failed: %s", failure)
	}
}

func (e *examination) examineModel(m Model) {
	down := slices.IndexFunc(m.Replicas, func(r engine.ReplicaStatus) bool {
		return r.Cause != "" && (r.State == engine.StateFailed || r.State == engine.StateRestarting)
	})
	switch page, d := ModelPath(m.Name), m.Deployment; {
	case m.State == engine.StateFailed:
		e.note(Critical, page, m.Name, "has failed, and its requests are refused: %s", m.Cause)
	case down >= 0:
		e.note(Warning, page, m.Name, "has an engine down: %s", m.Replicas[down].Cause)
	case d != nil && d.Stage.Ended() && d.Stage != engine.StageDone:
		e.note(Warning, page, m.Name, "was not replaced, and keeps its earlier settings: %s", d.Cause)
	}
}

// ProductionSince asks for clients' requests from a time on, as a series if step is not "".
// It stops at the end of now's step, or else of its day, to leave out the rows that a wrong clock dated in the future.
func ProductionSince(from, now time.Time, step meter.Window) UsageQuery {
	_, to := cmp.Or(step, meter.Day).Period(now, now.Location())
	return UsageQuery{Filter: meter.Filter{From: from, To: to, Where: map[meter.Dimension]string{meter.Traffic: meter.Production}}, Step: step}
}

func (e *examination) examineTraffic() error {
	recent, recentErr := e.usage(ProductionSince(e.now.Add(-RecentSpan), e.now, ""))
	if failed := recent.Totals.Failed; failed > 0 {
		e.note(Warning, RequestsPath+"?kind=failed", words.Plural(failed, "request"), "failed in the last 5 minutes")
	}
	from, _ := meter.Day.Period(e.now.AddDate(0, 0, -29), e.zone)
	days, daysErr := e.usage(ProductionSince(from, e.now, ""))
	if pending := days.Totals.Pending; pending > 0 {
		e.note(Warning, PricingPath, "A price is missing", "for %s, so the spend shown is too low", words.Plural(pending, "request"))
	}
	return errors.Join(recentErr, daysErr)
}

func (e *examination) examineLimits() error {
	spent, err := e.enforcer.Statuses(e.now, e.enforcer.Owners()...)
	share := func(s quota.LimitStatus) float64 { return quota.Share(s.Used, s.AmountAt(e.now)) }
	// A limit that only paces traffic fills and empties all the time.
	spent = slices.DeleteFunc(spent, func(s quota.LimitStatus) bool {
		return s.Window == "" || s.Window == meter.Minute || share(s) < NearlySpent
	})
	slices.SortStableFunc(spent, func(a, b quota.LimitStatus) int { return cmp.Compare(share(b), share(a)) })
	for _, s := range spent[:min(len(spent), maxSpent)] {
		page, subject := limitsPath, words.Capital(s.String())
		if s.Scope == quota.Client {
			page, subject = ClientPath(s.Name), s.Name
		}
		e.note(Warning, page, subject, "%s its %s, which resets %s", Spent(share(s)), s.Describe(e.now), words.Between(e.now, s.ResetsAt))
	}
	if more := len(spent) - maxSpent; more > 0 {
		e.note(Warning, limitsPath, "Other limits", "are nearly used up too: %d more", more)
	}
	return err
}

// Spent says that a share of a limit is used, in words that "its limit" follows.
func Spent(share float64) string {
	if share >= 1 {
		return "has used up"
	}
	return "has used " + words.Percent(share, 1) + " of"
}
