package health

import (
	"context"
	"errors"
	"time"

	"launchpad/internal/base/pages"
	"launchpad/internal/base/words"
	"launchpad/internal/store"
	"launchpad/meter"
)

// RecentSpan is how far back "right now" reaches.
const RecentSpan = 5 * time.Minute

func checkFailedRequests(_ context.Context, box Box) []result {
	if box.Daemon == nil {
		return nil
	}
	recent, err := productionSince(box, box.Now.Add(-RecentSpan))
	if err != nil {
		return unreadable("Recent requests", err)
	}
	if recent.Failed > 0 {
		return []result{{
			grade: Warn, severity: Warning, page: pages.FailedRequests,
			subject: words.Plural(recent.Failed, "request"), text: "failed in the last 5 minutes",
			fix: "the console's Requests page gives the cause of each",
		}}
	}
	return passed("No request", "failed in the last 5 minutes")
}

func checkPrices(_ context.Context, box Box) []result {
	if box.Daemon == nil {
		return nil
	}
	from, _ := meter.Day.Period(box.Now.AddDate(0, 0, -29), box.Config.Zone)
	month, err := productionSince(box, from)
	if err != nil {
		return unreadable("The last 30 days' requests", err)
	}
	if month.Pending > 0 {
		return []result{{
			grade: Warn, severity: Warning, page: pages.Pricing,
			subject: "A price is missing", text: "for " + words.Plural(month.Pending, "request") + ", so the spend shown is too low",
			fix: "set the model's price in the console, under Settings > Pricing",
		}}
	}
	return passed("No request", "of the last 30 days waits for a price")
}

// productionSince sums clients' requests. It stops at the end of today,
// to leave out rows that a wrong clock dated in the future.
func productionSince(box Box, from time.Time) (meter.Totals, error) {
	_, to := meter.Day.Period(box.Now, box.Config.Zone)
	return box.Daemon.Ledger.Totals(meter.Filter{From: from, To: to, Where: map[meter.Dimension]string{meter.Traffic: meter.Production}})
}

// unreadable returns the results of a check whose reading of the ledger failed.
func unreadable(subject string, err error) []result {
	if errors.Is(err, store.ErrDamaged) {
		// The store's own check gives the details.
		return []result{{
			grade: Warn, severity: Warning, page: pages.Backups,
			subject: subject, text: "cannot be read, since the store is damaged",
			fix: store.DamageAdvice,
		}}
	}
	return []result{{
		grade: Warn, severity: Warning,
		subject: subject, text: "cannot be read from the ledger: " + err.Error(),
		fix: `stop the daemon and run "launchpad doctor", which then reads the whole store`,
	}}
}
