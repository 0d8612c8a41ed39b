package alerts

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"launchpad/internal/ops/health"
	"launchpad/quota"
)

// Event is what an alert says.
type Event struct {
	ID        string             `json:"id"`
	Type      string             `json:"type" doc:"Such as limit.threshold, health.critical, health.recovered or test."`
	Time      time.Time          `json:"timestamp"`
	Message   string             `json:"message"`
	Team      string             `json:"team,omitempty" doc:"The team that it is about, if any."`
	Page      string             `json:"page,omitempty" doc:"The path of the console's page on which it is dealt with."`
	Threshold int                `json:"threshold,omitempty" doc:"In percent of the limit."`
	Limit     *quota.LimitStatus `json:"limit,omitempty"`
	Concern   *health.Concern    `json:"concern,omitempty"`
}

// Alert is an event, and what became of it.
type Alert struct {
	Event
	Delivery Delivery   `json:"delivery" doc:"To the webhook."`
	Others   []Delivery `json:"other_deliveries,omitempty" doc:"To channels and to developers."`
}

func newEvent(kind, message string, now time.Time) Event {
	return Event{ID: "alert_" + strings.ToLower(rand.Text()), Type: kind, Time: now.UTC().Truncate(time.Millisecond), Message: message}
}

const testType = "test"

func testEvent() Event {
	return newEvent(testType, "This is a test of Launchpad's alerts.", time.Now())
}

// newAlert addresses an event to the webhook, to each channel that takes it, and to some developers.
func (w *Watcher) newAlert(event Event, developers []string, now time.Time) *Alert {
	alert := &Alert{Event: event, Delivery: Delivery{State: NotSent}}
	if w.settings.Get().Value.URL != "" {
		alert.Delivery = Delivery{State: Pending, Next: now}
	}
	for _, channel := range w.Channels() {
		if channel.takes(event) {
			alert.Others = append(alert.Others, Delivery{Channel: channel.Name, State: Pending, Next: now})
		}
	}
	if server := w.mailServer.Get().Value; server.Host != "" && !server.NotToDevelopers {
		for _, address := range developers {
			alert.Others = append(alert.Others, Delivery{Developer: address, State: Pending, Next: now})
		}
	}
	return alert
}

// State is the state of the alert's delivery that has got least far.
func (a *Alert) State() string {
	for _, state := range []string{Failed, Pending, Delivered} {
		if slices.ContainsFunc(a.deliveries(), func(d *Delivery) bool { return d.State == state }) {
			return state
		}
	}
	return NotSent
}

// deliveries returns all of the alert's deliveries, so that they can be changed.
func (a *Alert) deliveries() []*Delivery {
	all := []*Delivery{&a.Delivery}
	for i := range a.Others {
		all = append(all, &a.Others[i])
	}
	return all
}

// paragraphs is what a person reads: the message, and the fix for a fault.
func (e Event) paragraphs() []string {
	if e.Type == FaultBegan && e.Concern.Fix != "" {
		return []string{e.Message, "Fix: " + e.Concern.Fix + "."}
	}
	return []string{e.Message}
}

// text is an event's paragraphs, and a link to one of the console's pages.
func (w *Watcher) text(event Event, page string) string {
	return strings.Join(append(event.paragraphs(), w.ConsoleURL+page), "\n")
}

func oldestFirst(a, b *Alert) int {
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Threshold, b.Threshold), cmp.Compare(a.ID, b.ID))
}
