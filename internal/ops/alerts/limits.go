package alerts

import (
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/base/pages"
	"launchpad/internal/base/words"
	"launchpad/quota"
)

// occasion is what there can be only one alert for.
type occasion struct {
	owner, limit string
	resets       int64
	threshold    int
	// amount is set for 100%, so that a limit which is raised and spent again says so again.
	amount string
}

func occasionOf(s *quota.LimitStatus, threshold int) occasion {
	of := occasion{owner: s.Owner.ID(), limit: s.Limit.ID(), resets: s.ResetsAt.Unix(), threshold: threshold}
	if threshold == 100 {
		of.amount = s.AmountAt(time.Time{}).String() // A status has only the raise that was in force.
	}
	return of
}

// raiseLimits raises an alert for each threshold that a limit has reached for the first time in its period.
func (w *Watcher) raiseLimits(events []quota.LimitEvent, now time.Time) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	var fresh []*Alert
	for _, event := range events {
		for _, threshold := range w.settings.Get().Value.Thresholds {
			if reached(event, threshold, now) && !w.raised[occasionOf(&event.LimitStatus, threshold)] {
				fresh = append(fresh, w.thresholdAlert(event, threshold, now))
			}
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	return w.addLocked(fresh, now)
}

// reached counts an ordinary request's refusal as 100%, since a hard cap stops short of its amount.
func reached(event quota.LimitEvent, threshold int, now time.Time) bool {
	if event.Refused && threshold == 100 {
		return true
	}
	amount := event.AmountAt(now).Mul(decimal.New(int64(threshold), -2))
	return event.Used.IsPositive() && event.Used.GreaterThanOrEqual(amount)
}

func (w *Watcher) thresholdAlert(limit quota.LimitEvent, threshold int, now time.Time) *Alert {
	used := limit.Dimension.Format(limit.Used)
	message := fmt.Sprintf("%s has reached %d%% of its %s; %s is used.", limit.Owner, threshold, limit.Describe(now), used)
	if threshold == 100 && limit.Used.LessThan(limit.AmountAt(now)) {
		message = fmt.Sprintf("%s has reached its %s; %s is used, and %s.", limit.Owner, limit.Describe(now), used, limit.Reason)
	}
	team, developers := w.Audience(limit.Owner, now)
	event := newEvent("limit.threshold", words.Capital(message)+" "+w.outlook(limit), now)
	event.Team = team
	event.Page = pages.Limits
	event.Threshold = threshold
	event.Limit = &limit.LimitStatus
	return w.newAlert(event, developers, now)
}

// outlook says when a limit will run out at this pace, and when it resets.
func (w *Watcher) outlook(limit quota.LimitEvent) string {
	const layout = "Mon, Jan 2 at 15:04 MST"
	resets := limit.ResetsAt.In(w.Zone).Format(layout)
	switch {
	case !limit.RunsOutAt.IsZero():
		return fmt.Sprintf("At this pace it runs out on %s. It resets on %s.", limit.RunsOutAt.In(w.Zone).Format(layout), resets)
	case limit.Refused || limit.Remaining.IsZero():
		return fmt.Sprintf("It resets on %s.", resets)
	}
	return fmt.Sprintf("At this pace it lasts until it resets on %s.", resets)
}
