package quota

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"launchpad/internal/store"
	"launchpad/meter"
)

// tallyLife is how long a tally is kept current after it was last read.
const tallyLife = time.Minute

// A tally is what every owner of one scope has used in one period. The ledger
// cannot sum one owner without passing all the others, so it is read once for a
// whole run of new limits.
//
// The ledger is read with no lock held, while requests go on being settled.
// Each row is still counted once: a row that is committed from the moment the
// reading begins is added when its request settles, and the reading skips it.
type tally struct {
	tallyKey
	end      time.Time
	lastRead time.Time
	usage    usageByOwner
	// reading is set until the ledger has been read.
	reading *ledgerReading
}

type tallyKey struct {
	scope  Scope
	window meter.Window
	start  int64 // in Unix seconds
}

// A ledgerReading is the state of a tally whose rows are still being summed.
type ledgerReading struct {
	// Every request that can settle meanwhile was admitted between from and to. The
	// rows there are read one by one, and all the others from the ledger's rollups.
	from, to time.Time
	// settling has the rows that the reading must skip.
	settling map[meter.ID]bool
	done     chan struct{}
}

// usageByOwner has each owner's usage, by its key.
type usageByOwner map[Owner][]modelUsage

// modelUsage is an owner's usage of one model.
type modelUsage struct {
	model, provider string
	used            meter.Totals
}

// addRow leaves out a benchmark, which would otherwise spend the appliance's limits and lock clients out.
func (u usageByOwner) addRow(scope Scope, labels *meter.Labels, used *meter.Totals) {
	if labels[meter.Client] == meter.BenchClient {
		return
	}
	u.add(scope.owner(labels), modelUsage{labels[meter.Model], labels[meter.Provider], *used})
}

func (u usageByOwner) add(owner Owner, more modelUsage) {
	models := u[owner]
	i := slices.IndexFunc(models, func(m modelUsage) bool { return m.model == more.model && m.provider == more.provider })
	if i < 0 {
		u[owner] = append(models, more)
		return
	}
	models[i].used.Add(&more.used)
}

func (t *tally) begins() time.Time { return time.Unix(t.start, 0) }

func (t *tally) covers(at time.Time) bool { return within(at, t.begins(), t.end) }

func within(at, from, to time.Time) bool { return !at.Before(from) && at.Before(to) }

// missingTally is the error of a function that holds the lock, and needs the ledger to be read first.
type missingTally struct {
	tallyKey
	end time.Time
}

func (*missingTally) Error() string { return "the ledger has not been read for this period" }

func isMissingTally(err error) bool {
	_, missing := errors.AsType[*missingTally](err)
	return missing
}

// withLock calls do with the lock held and the clock ticked. If do lacks a tally, the
// ledger is read without the lock and do is called again, so it must be safe to repeat.
func (e *Enforcer) withLock(now time.Time, do func(now time.Time) error) error {
	for {
		err := e.tryWithLock(now, do)
		missing, isMissing := errors.AsType[*missingTally](err)
		if !isMissing {
			return err
		}
		began := time.Now()
		if err := e.loadTally(missing); err != nil {
			return err
		}
		now = addElapsed(now, began)
	}
}

func (e *Enforcer) tryWithLock(now time.Time, do func(now time.Time) error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return do(e.tickLocked(now))
}

// tallyLocked returns the tally of now's period, or a *missingTally.
func (e *Enforcer) tallyLocked(scope Scope, window meter.Window, now time.Time) (*tally, error) {
	start, end := window.Period(now, e.zone)
	key := tallyKey{scope, window, start.Unix()}
	t := e.tallies[key]
	if t == nil || t.reading != nil {
		return nil, &missingTally{key, end}
	}
	t.lastRead = now
	return t, nil
}

// loadTally reads the ledger for a tally, or waits for whoever is doing so. The
// tally may have been dropped again by the time it returns.
func (e *Enforcer) loadTally(missing *missingTally) error {
	t, reading, ours := e.beginTally(missing)
	if ours {
		return e.finishTally(t, reading)
	}
	if reading != nil {
		<-reading.done
	}
	return nil
}

// finishTally reads the ledger for a tally that beginTally registered.
func (e *Enforcer) finishTally(t *tally, reading *ledgerReading) error {
	defer close(reading.done)
	usage, err := e.readLedger(t, reading)

	e.mu.Lock()
	defer e.mu.Unlock()
	if err != nil {
		delete(e.tallies, t.tallyKey)
		return fmt.Errorf("count usage: %w", err)
	}
	for owner, models := range t.usage { // what was settled meanwhile
		for _, m := range models {
			usage.add(owner, m)
		}
	}
	t.usage = usage
	t.reading = nil
	t.lastRead = e.latest
	return nil
}

// beginTally registers a tally unless there is one, and reports whether the caller must read the ledger for it.
func (e *Enforcer) beginTally(missing *missingTally) (t *tally, reading *ledgerReading, ours bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if t := e.tallies[missing.tallyKey]; t != nil {
		return t, t.reading, false
	}
	t = &tally{tallyKey: missing.tallyKey, end: missing.end, usage: usageByOwner{}}
	reading = &ledgerReading{settling: map[meter.ID]bool{}, done: make(chan struct{})}
	if e.serving {
		const longestReading = time.Hour
		reading.from = e.latest
		reading.to = e.latest.Add(longestReading)
	}
	for h := range e.holds {
		if !t.covers(h.At) {
			continue
		}
		reading.from = earlier(reading.from, h.At)
		reading.to = later(reading.to, h.At.Add(time.Nanosecond))
		if h.rowID != (meter.ID{}) {
			reading.settling[h.rowID] = true
		}
	}
	t.reading = reading
	e.tallies[t.tallyKey] = t
	return t, reading, true
}

// readLedger sums a tally's period, but for the rows that settle while it does.
// If a rollup is damaged, it reads all the period's rows instead, provided that none has expired.
func (e *Enforcer) readLedger(t *tally, reading *ledgerReading) (usageByOwner, error) {
	from := earlier(later(reading.from, t.begins()), t.end)
	to := earlier(later(reading.to, t.begins()), t.end)
	usage, err := e.sumPeriod(t, reading, from, to)
	if !errors.Is(err, store.ErrDamaged) {
		return usage, err
	}
	kept, keptErr := e.ledger.Retention()
	if keptErr != nil || kept.ExpiredBefore.After(t.begins()) {
		return nil, err
	}
	return e.sumPeriod(t, reading, t.begins(), t.end)
}

// sumPeriod reads the rows between from and to, and the rest of the tally's period from the rollups.
func (e *Enforcer) sumPeriod(t *tally, reading *ledgerReading, from, to time.Time) (usageByOwner, error) {
	usage := usageByOwner{}
	by := []meter.Dimension{meter.Model, meter.Provider}
	if label, named := t.scope.label(); named {
		by = append(by, label)
	} else {
		by = append(by, meter.Client) // This tells a benchmark's rows apart. No other scope has an owner for them.
	}
	for _, settled := range []meter.Filter{{From: t.begins(), To: from}, {From: to, To: t.end}} {
		err := e.ledger.Scan(settled, by, func(labels *meter.Labels, used *meter.Totals) { usage.addRow(t.scope, labels, used) })
		if err != nil {
			return nil, err
		}
	}
	for row, err := range e.ledger.Rows(meter.Filter{From: from, To: to}) {
		if err != nil {
			return nil, err
		}
		e.mu.Lock()
		skip := reading.settling[row.ID]
		e.mu.Unlock()
		if !skip {
			usage.addRow(t.scope, &row.Labels, new(row.Totals()))
		}
	}
	return usage, nil
}

// announceRow tells the readings in progress to skip a hold's row, which is about to be committed.
func (e *Enforcer) announceRow(h *Hold, id meter.ID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	h.rowID = id
	for key, t := range e.tallies {
		switch {
		case t.reading == nil || !t.covers(h.At):
		case within(h.At, t.reading.from, t.reading.to):
			t.reading.settling[id] = true
		default:
			delete(e.tallies, key) // the clock has jumped, and the reading must start again
		}
	}
}

// updateTalliesLocked adds a settled request to the tallies that are still wanted, and drops the others.
func (e *Enforcer) updateTalliesLocked(h *Hold, used *meter.Totals, now time.Time) {
	for key, t := range e.tallies {
		if t.reading == nil && now.Sub(t.lastRead).Abs() > tallyLife {
			delete(e.tallies, key)
		} else if t.covers(h.At) {
			t.usage.addRow(t.scope, &h.claim.Labels, used)
		}
	}
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
