// Package alerts says when a limit passes a threshold, once for each period:
// in a list for the console, and to a webhook.
package alerts

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/shopspring/decimal"

	"launchpad/internal/store"
	"launchpad/internal/store/setting"
	"launchpad/quota"
)

// keepFor is how long an alert is listed. It outlasts the longest period, so
// the stored alerts are also the record of what has been said.
const keepFor = 90 * 24 * time.Hour

// Event is what a webhook is sent.
type Event struct {
	ID        string             `json:"id"`
	Type      string             `json:"type" doc:"limit.threshold, or test."`
	Time      time.Time          `json:"timestamp"`
	Message   string             `json:"message"`
	Threshold int                `json:"threshold,omitempty" doc:"In percent of the limit."`
	Limit     *quota.LimitStatus `json:"limit,omitempty"`
}

// Alert is an event, and what became of it.
type Alert struct {
	Event
	Delivery Delivery `json:"delivery"`
}

const alertTable store.Table[*Alert] = "alerts"

// occasion is what there can be only one alert for.
type occasion struct {
	owner, limit string
	resets       int64
	threshold    int
}

func occasionOf(s *quota.LimitStatus, threshold int) occasion {
	return occasion{s.Owner.ID(), s.Limit.ID(), s.ResetsAt.Unix(), threshold}
}

// Watcher turns the events of limits into alerts, and delivers them.
type Watcher struct {
	db       *store.DB
	enforcer *quota.Enforcer
	log      *slog.Logger
	settings *setting.Setting[settings]
	// due wakes the sender.
	due chan struct{}

	mu sync.Mutex
	// alerts is oldest first.
	alerts []*Alert
	// raised holds the occasion of each of the alerts.
	raised map[occasion]bool
}

// Open loads the alerts. Nothing happens until Run.
func Open(db *store.DB, enforcer *quota.Enforcer, log *slog.Logger) (*Watcher, error) {
	settings, err := setting.Open(db, definition, settingsKey)
	if err != nil {
		return nil, err
	}
	stored, err := alertTable.Load(db)
	if err != nil {
		return nil, fmt.Errorf("load alerts: %w", err)
	}
	w := &Watcher{db: db, enforcer: enforcer, log: log, settings: settings, due: make(chan struct{}, 1), raised: map[occasion]bool{}}
	w.alerts = slices.SortedFunc(maps.Values(stored), oldestFirst)
	for _, alert := range w.alerts {
		w.raised[occasionOf(alert.Limit, alert.Threshold)] = true
	}
	return w, nil
}

// Run raises and delivers alerts until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	var sending sync.WaitGroup
	sending.Go(func() { w.deliver(ctx) })
	defer sending.Wait()
	for ctx.Err() == nil {
		select {
		case <-w.enforcer.HasEvents():
		case <-ctx.Done(): // What the last requests did is still recorded.
		}
		now := time.Now()
		if err := w.raise(w.enforcer.TakeEvents(now), now); err != nil {
			w.log.Error("alerts were not saved, and wait for the limit's next use", "error", err)
		}
	}
}

func (w *Watcher) raise(events []quota.LimitEvent, now time.Time) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	var fresh []*Alert
	for _, event := range events {
		for _, threshold := range w.settings.Get().Value.Thresholds {
			if reached(event, threshold, now) && !w.raised[occasionOf(&event.LimitStatus, threshold)] {
				fresh = append(fresh, w.newAlert(event, threshold, now))
			}
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	var expiryTime time.Time
	err := store.View(w.db, func(tx *store.Tx) (err error) {
		expiryTime, err = store.ExpiryTime(tx, now)
		return err
	})
	if err != nil {
		return err
	}
	stale := 0
	for stale < len(w.alerts) && expiryTime.Sub(w.alerts[stale].Time) > keepFor {
		stale++
	}
	if err := w.save(fresh, w.alerts[:stale]); err != nil {
		return err
	}
	for _, alert := range w.alerts[:stale] {
		delete(w.raised, occasionOf(alert.Limit, alert.Threshold))
	}
	for _, alert := range fresh {
		w.raised[occasionOf(alert.Limit, alert.Threshold)] = true
	}
	w.alerts = append(w.alerts[stale:], fresh...)
	w.wakeSender()
	return nil
}

func (w *Watcher) save(changed, dropped []*Alert) error {
	return w.db.Update(func(tx *store.Tx) error {
		for _, alert := range dropped {
			if err := alertTable.Delete(tx, alert.ID); err != nil {
				return err
			}
		}
		for _, alert := range changed {
			if err := alertTable.Put(tx, alert.ID, alert); err != nil {
				return err
			}
		}
		return nil
	})
}

// reached counts a refusal as 100%, since a hard cap stops short of its amount.
func reached(event quota.LimitEvent, threshold int, now time.Time) bool {
	return event.Refused && threshold == 100 ||
		event.Used.IsPositive() && event.Used.GreaterThanOrEqual(event.AmountAt(now).Mul(decimal.New(int64(threshold), -2)))
}

// List returns the alerts, newest first.
func (w *Watcher) List() []Alert {
	w.mu.Lock()
	defer w.mu.Unlock()
	list := make([]Alert, 0, len(w.alerts))
	for _, alert := range slices.Backward(w.alerts) {
		list = append(list, *alert)
	}
	return list
}
