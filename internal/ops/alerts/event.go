package alerts

import (
	"cmp"
	"crypto/rand"
	"strings"
	"time"

	"launchpad/internal/ops/health"
	"launchpad/quota"
)

// Event is what a webhook is sent.
type Event struct {
	ID        string             `json:"id"`
	Type      string             `json:"type" doc:"limit.threshold, health.critical, health.recovered or test."`
	Time      time.Time          `json:"timestamp"`
	Message   string             `json:"message"`
	Threshold int                `json:"threshold,omitempty" doc:"In percent of the limit."`
	Limit     *quota.LimitStatus `json:"limit,omitempty"`
	Concern   *health.Concern    `json:"concern,omitempty"`
}

// Alert is an event, and what became of it.
type Alert struct {
	Event
	Delivery Delivery `json:"delivery"`
}

func newEvent(kind, message string, now time.Time) Event {
	return Event{ID: "alert_" + strings.ToLower(rand.Text()), Type: kind, Time: now.UTC().Truncate(time.Millisecond), Message: message}
}

func (w *Watcher) newAlert(event Event, now time.Time) *Alert {
	alert := &Alert{Event: event, Delivery: Delivery{State: NoWebhook}}
	if w.settings.Get().Value.URL != "" {
		alert.Delivery = Delivery{State: Pending, Next: now}
	}
	return alert
}

func oldestFirst(a, b *Alert) int {
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Threshold, b.Threshold), cmp.Compare(a.ID, b.ID))
}
