package alerts

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"launchpad/quota"
)

func newEvent(kind, message string, now time.Time) Event {
	return Event{ID: "alert_" + strings.ToLower(rand.Text()), Type: kind, Time: now.UTC().Truncate(time.Millisecond), Message: message}
}

func (w *Watcher) newAlert(event quota.LimitEvent, threshold int, now time.Time) *Alert {
	did := fmt.Sprintf("has reached %d%% of", threshold)
	if event.Refused && threshold == 100 {
		did = "had a request refused by"
	}
	message := fmt.Sprintf("%s %s its %s; %s is used.", event.Owner, did, event.Describe(now), event.Dimension.Format(event.Used))
	alert := &Alert{Event: newEvent("limit.threshold", strings.ToUpper(message[:1])+message[1:], now), Delivery: Delivery{State: NoWebhook}}
	alert.Threshold = threshold
	alert.Limit = &event.LimitStatus
	if w.settings.Get().Value.URL != "" {
		alert.Delivery = Delivery{State: Pending, Next: now}
	}
	return alert
}

func oldestFirst(a, b *Alert) int {
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Threshold, b.Threshold), cmp.Compare(a.ID, b.ID))
}
