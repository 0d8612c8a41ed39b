package alerts

import (
	"context"
	"time"

	"launchpad/internal/ops/health"
)

const (
	// checkEvery is how often the health checks are run for alerts.
	checkEvery = 30 * time.Second
	// alertAfter is how long after its first sighting a critical concern must be seen again to raise an alert.
	alertAfter = time.Minute
	// recoveredAfter is how long it must then be gone to count as over. A fault that comes and goes raises one alert.
	recoveredAfter = 5 * time.Minute
)

// These are the types of the events that have a Concern.
const (
	FaultBegan = "health.critical"
	FaultEnded = "health.recovered"
)

// incident is a critical concern that is being followed.
type incident struct {
	concern             health.Concern
	firstSeen, lastSeen time.Time
	alerted             bool
}

// incidents holds at most one incident for each check and subject.
type incidents map[incidentKey]*incident

type incidentKey struct{ check, subject string }

// WatchHealth raises an alert for each critical concern that lasts, and another when it is over, until ctx ends.
func (w *Watcher) WatchHealth(ctx context.Context, concerns func(context.Context) []health.Concern) {
	open := w.openIncidents(time.Now())
	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		now := time.Now()
		w.raiseHealth(open.update(concerns(ctx), now), now)
	}
}

// openIncidents returns the faults that were reported and whose end was not, so that a restart neither repeats nor forgets one.
func (w *Watcher) openIncidents(now time.Time) incidents {
	w.mu.Lock()
	defer w.mu.Unlock()
	open := incidents{}
	for _, alert := range w.alerts {
		if alert.Concern == nil {
			continue
		}
		key := incidentKey{alert.Concern.Check, alert.Concern.Subject}
		if alert.Type == FaultBegan {
			open[key] = &incident{concern: *alert.Concern, firstSeen: alert.Time, lastSeen: now, alerted: true}
		} else {
			delete(open, key)
		}
	}
	return open
}

// raiseHealth sends its alerts even if they cannot be stored, since a full disk is one of the things that they report.
func (w *Watcher) raiseHealth(events []Event, now time.Time) {
	alertsAreOff := len(w.settings.Get().Value.Thresholds) == 0
	if len(events) == 0 || alertsAreOff {
		return
	}
	var fresh []*Alert
	for _, event := range events {
		fresh = append(fresh, w.newAlert(event, nil, now))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.addLocked(fresh, now); err != nil {
		w.Log.Warn("an alert was not saved, so a restart will forget it", "error", err)
		w.listLocked(fresh)
	}
}

// update takes one round of concerns, and returns the events that follow from it.
func (open incidents) update(concerns []health.Concern, now time.Time) (events []Event) {
	for _, concern := range concerns {
		if concern.Severity != health.Critical {
			continue
		}
		key := incidentKey{concern.Check, concern.Subject}
		if open[key] == nil {
			open[key] = &incident{firstSeen: now}
		}
		current := open[key]
		current.concern = concern
		current.lastSeen = now
		if !current.alerted && now.Sub(current.firstSeen) >= alertAfter {
			current.alerted = true
			events = append(events, healthEvent(FaultBegan, concern.Sentence(), concern, now))
		}
	}
	for key, past := range open {
		if now.Sub(past.lastSeen) < recoveredAfter {
			continue
		}
		delete(open, key)
		if past.alerted {
			events = append(events, healthEvent(FaultEnded, "This is over: "+past.concern.Sentence(), past.concern, now))
		}
	}
	return events
}

func healthEvent(kind, message string, concern health.Concern, now time.Time) Event {
	event := newEvent(kind, message, now)
	event.Concern = &concern
	event.Page = concern.Page
	return event
}
