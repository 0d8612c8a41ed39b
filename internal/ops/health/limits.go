package health

import (
	"context"
	"fmt"
	"slices"
	"time"

	"launchpad/internal/base/pages"
	"launchpad/internal/base/words"
	"launchpad/meter"
	"launchpad/quota"
)

const (
	// maxNamedLimits is how many nearly spent limits are named. The rest are counted.
	maxNamedLimits = 3

	raiseOrWait = `wait until it resets, or add to it with "launchpad limit raise"`
)

func checkLimits(_ context.Context, box Box) []result {
	if box.Daemon == nil {
		return nil
	}
	results := append(checkEnforcement(box), checkSpentLimits(box)...)
	if len(results) == 0 {
		return passed("Limits", "are enforced, and none is nearly used up")
	}
	return results
}

func checkEnforcement(box Box) []result {
	if !box.Daemon.Enforcer.Policy().Unenforced {
		return nil
	}
	return []result{{
		grade: Warn, severity: Warning, page: pages.Enforcement,
		subject: "Enforcement", text: "is off: no limit refuses a request",
		fix: `"launchpad limit enforce on" ends that`,
	}}
}

// checkSpentLimits reports the limits that are reached or nearly spent, the most urgent first.
func checkSpentLimits(box Box) []result {
	enforcer := box.Daemon.Enforcer
	limits, err := enforcer.Statuses(box.Now, enforcer.Owners()...)
	if err != nil {
		return unreadable("The use of limits", err)
	}
	spent := slices.DeleteFunc(limits, func(limit quota.LimitStatus) bool {
		// A limit that only paces traffic fills and empties all the time.
		onlyPaces := limit.Window == "" || limit.Window == meter.Minute
		return onlyPaces || limit.State == quota.StateOK
	})
	slices.SortStableFunc(spent, func(a, b quota.LimitStatus) int {
		return quota.MostUrgentFirst(&a, &b, box.Now)
	})
	var results []result
	for _, limit := range spent[:min(len(spent), maxNamedLimits)] {
		results = append(results, spentLimit(limit, box.Now))
	}
	if more := len(spent) - maxNamedLimits; more > 0 {
		results = append(results, result{
			grade: Warn, severity: Warning, page: pages.Limits,
			subject: "Other limits", text: fmt.Sprintf("are reached or nearly used up too: %d more", more),
			fix: `"launchpad limit list" shows them`,
		})
	}
	return results
}

// describeUse continues a sentence that the limit's owner begins.
func describeUse(limit quota.LimitStatus, now time.Time) string {
	its := fmt.Sprintf("its %s, which resets %s", limit.Describe(now), words.Between(now, limit.ResetsAt))
	share := limit.Fullness(now)
	switch {
	case share >= 1:
		return fmt.Sprintf("has used up %s: %s", its, limit.Reason)
	case limit.State == quota.StateReached:
		return fmt.Sprintf("has reached %s: %s", its, limit.Reason)
	}
	return fmt.Sprintf("has used %s of %s", words.Percent(share, 1), its)
}

func spentLimit(limit quota.LimitStatus, now time.Time) result {
	owner := limit.Owner
	found := result{
		grade: Warn, severity: Warning, page: pages.Limits,
		subject: words.Capital(owner.String()),
		text:    describeUse(limit, now),
		fix:     raiseOrWait,
	}
	if limit.Scope == quota.Client {
		found.subject = limit.Name
		found.page = pages.Client(limit.Name)
	}
	return found
}
