// Package alerts says when a limit passes a threshold (limits.go) and when a health
// check finds something critical (health.go): in a list for the console, to a webhook,
// to channels such as Slack (channel.go), and by mail to the developer whose budget it is.
package alerts

import (
	"context"
	"errors"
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

// Vault encrypts a secret so that it opens only with the same scope.
type Vault interface {
	Seal(secret, scope string) ([]byte, error)
	Unseal(sealed []byte, scope string) (string, error)
}

// Deps is what a Watcher needs.
type Deps struct {
	Enforcer *quota.Enforcer
	Vault    Vault
	// Audience returns the team that an owner of limits belongs to, and the e-mail addresses of its developers.
	Audience func(quota.Owner, time.Time) (team string, addresses []string)
	// ConsoleURL is where the links in an alert lead.
	ConsoleURL string
	Zone       *time.Location
	Log        *slog.Logger
}

// Watcher raises alerts, keeps them and delivers them.
type Watcher struct {
	Deps
	db         *store.DB
	settings   *setting.Setting[settings]
	mailServer *setting.Setting[mailRecord]
	channels   *setting.Group[channelRecord]
	// due wakes the sender.
	due chan struct{}

	mu sync.Mutex
	// alerts is oldest first.
	alerts []*Alert
	// raised holds the occasion of each alert that is about a limit.
	raised map[occasion]bool
	// busy holds the lanes on which an attempt is under way.
	busy map[lane]bool
}

// Open loads the alerts. Nothing happens until Run.
func Open(db *store.DB, deps Deps) (*Watcher, error) {
	settings, settingsErr := setting.Open(db, definition, settingsKey)
	mailServer, mailErr := setting.Open(db, mailDefinition, settingsKey)
	channels, channelsErr := setting.OpenGroup(db, channelDefinition)
	stored, alertsErr := alertTable.Load(db)
	if err := errors.Join(settingsErr, mailErr, channelsErr, alertsErr); err != nil {
		return nil, fmt.Errorf("load alerts: %w", err)
	}
	w := &Watcher{
		Deps: deps, db: db, settings: settings, mailServer: mailServer, channels: channels,
		due: make(chan struct{}, 1), raised: map[occasion]bool{}, busy: map[lane]bool{},
	}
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
		case <-w.Enforcer.HasEvents():
		case <-ctx.Done(): // What the last requests did is still recorded.
		}
		now := time.Now()
		if err := w.raiseLimits(w.Enforcer.TakeEvents(now), now); err != nil {
			w.Log.Error("alerts were not saved, and wait for the limit's next use", "error", err)
		}
	}
}

// Announce raises an alert about a team's budgets, which no threshold caused. The team may be "".
func (w *Watcher) Announce(team, kind, message, page string) error {
	now := time.Now()
	event := newEvent(kind, message, now)
	event.Team = team
	event.Page = page
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.addLocked([]*Alert{w.newAlert(event, nil, now)}, now)
}

// addLocked stores new alerts and queues them for the sender. It drops the alerts that are older than keepFor.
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
		listed := *alert
		listed.Others = slices.Clone(alert.Others)
		list = append(list, listed)
	}
	return list
}

func (w *Watcher) unseal(sealed []byte, scope string) (string, error) {
	secret, err := w.Vault.Unseal(sealed, scope)
	if err != nil {
		return "", errors.New("its URL or password cannot be decrypted, as after a restore without the key file; enter it again")
	}
	return secret, nil
}
