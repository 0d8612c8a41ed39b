// Package alerts says when a limit passes a threshold (limits.go) and when a health
// check finds something critical (health.go): in a list for the console, and to a webhook.
package alerts

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"launchpad/internal/store"
	"launchpad/internal/store/setting"
	"launchpad/quota"
)

// keepFor is how long an alert is listed. It outlasts the longest period, so
// the stored alerts are also the record of what has been said.
const keepFor = 90 * 24 * time.Hour

const alertTable store.Table[*Alert] = "alerts"

// Watcher raises alerts, keeps them and delivers them.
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
	// raised holds the occasion of each alert that is about a limit.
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
	w.listLocked(slices.SortedFunc(maps.Values(stored), oldestFirst))
	return w, nil
}

// Run raises the alerts of limits, and delivers all alerts, until ctx ends.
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
		if err := w.raiseLimits(w.enforcer.TakeEvents(now), now); err != nil {
			w.log.Error("alerts were not saved, and wait for the limit's next use", "error", err)
		}
	}
}

// addLocked stores new alerts and queues them for the webhook. It drops the alerts that are older than keepFor.
func (w *Watcher) addLocked(fresh []*Alert, now time.Time) error {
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
		if alert.Limit != nil {
			delete(w.raised, occasionOf(alert.Limit, alert.Threshold))
		}
	}
	w.alerts = w.alerts[stale:]
	w.listLocked(fresh)
	return nil
}

// listLocked adds alerts to those in memory, where the sender finds them.
func (w *Watcher) listLocked(alerts []*Alert) {
	for _, alert := range alerts {
		if alert.Limit != nil {
			w.raised[occasionOf(alert.Limit, alert.Threshold)] = true
		}
	}
	w.alerts = append(w.alerts, alerts...)
	w.wakeSender()
}

func (w *Watcher) save(changed, dropped []*Alert) error {
	return store.Update(w.db, func(tx *store.Tx) error {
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
