package meter

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	bolt "go.etcd.io/bbolt"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
)

// The bounds on how long rows are kept, in days.
const (
	DefaultRetention = 90
	MaxRetention     = 3650
)

// rowsPerUpdate bounds a transaction of upkeep, which commits have to wait for.
const rowsPerUpdate = 500

// Retention says how long rows are kept. Rollups are kept for good.
type Retention struct {
	Days          int       `json:"days"`
	ExpiredBefore time.Time `json:"rows_expired_before,omitzero" required:"false" doc:"No row is older than this. Left out until one has expired."`
}

const retentionTable store.Table[Retention] = "row_retention"

const retentionKey = "retention"

// retentionDays is what an administrator sets. It is kept apart from the Retention
// record, which Expire writes, and whose Days counts only until this is set.
const retentionDays store.Table[int] = "row_retention_days"

func retention(tx *store.Tx) (Retention, error) {
	r, _, err := retentionTable.Get(tx, retentionKey)
	if err != nil {
		return Retention{}, err
	}
	days, _, err := retentionDays.Get(tx, retentionKey)
	r.Days = cmp.Or(days, r.Days, DefaultRetention)
	return r, err
}

// RetentionRevision is the revision of Retention's Days.
func (l *Ledger) RetentionRevision() setting.Revision { return l.retentionDays.Get().Revision }

// Retention returns the stored setting.
func (l *Ledger) Retention() (r Retention, err error) {
	err = l.view(func(tx *store.Tx) error {
		r, err = retention(tx)
		return err
	})
	return r, err
}

// SetRetention changes how long rows are kept, from the next Expire.
func (l *Ledger) SetRetention(change *setting.Change, seen setting.Revision, days int) error {
	if days < 1 || days > MaxRetention {
		return problem.Invalid("days", "must be from 1 to %d", MaxRetention)
	}
	return l.retentionDays.Set(change, seen, days)
}

// ClockAhead returns the jump of the system clock that Expire does not yet believe, or nil.
func (l *Ledger) ClockAhead(now time.Time) (*store.ClockJump, error) {
	return store.ClockAhead(l.db, now)
}

// Expire deletes the rows that are past their time, a few in each transaction.
// Their pages are used again, so the file stops growing. It does not follow a
// jump of the clock (see store.ExpiryTime). It leaves the rows around a damaged
// page where they are, and goes on with the later ones.
func (l *Ledger) Expire(ctx context.Context, now time.Time) error {
	l.expiring.Lock()
	defer l.expiring.Unlock()
	for more := true; more && ctx.Err() == nil; {
		var err error
		more, err = l.expireSome(now)
		if errors.Is(err, store.ErrDamaged) {
			more, err = l.skipOldestHour(now)
		}
		if err != nil {
			return fmt.Errorf("expire rows: %w", err)
		}
	}
	return nil
}

// expiryCutoff returns the least id that is kept.
func expiryCutoff(tx *store.Tx, now time.Time) (ID, error) {
	r, err := retention(tx)
	if err != nil {
		return ID{}, err
	}
	now, err = store.ExpiryTime(tx, now)
	if err != nil {
		return ID{}, err
	}
	return firstID(clamp(now.AddDate(0, 0, -r.Days), always.from, always.to)), nil
}

// expireSome deletes one transaction's worth of rows, and reports whether any were due.
func (l *Ledger) expireSome(now time.Time) (due bool, err error) {
	err = l.view(func(tx *store.Tx) error {
		cutoff, err := expiryCutoff(tx, now)
		if err != nil {
			return err
		}
		ids, err := oldestIDs(tx.Bucket(rowBucket), l.expireFrom, cutoff)
		due = len(ids) > 0
		return err
	})
	if err != nil || !due {
		return false, err
	}
	return true, l.update(func(w *ledgerTx) error { return deleteExpired(w.tx, l.expireFrom, now) })
}

// skipOldestHour has Expire pass over the oldest hour that it has yet to delete,
// and reports whether there was one that is due.
func (l *Ledger) skipOldestHour(now time.Time) (bool, error) {
	var cutoff ID
	var kept Retention
	err := l.view(func(tx *store.Tx) (err error) {
		kept, err = retention(tx)
		if err != nil {
			return err
		}
		cutoff, err = expiryCutoff(tx, now)
		return err
	})
	if err != nil {
		return false, err
	}
	from := clamp(kept.ExpiredBefore, l.expireFrom.Time(), always.to)
	hours, err := l.periods(hourly, span{from, cutoff.Time()})
	if err != nil || len(hours) == 0 || hours[0].to.After(cutoff.Time()) {
		return false, err
	}
	l.expireFrom = firstID(hours[0].to)
	return true, nil
}

func deleteExpired(tx *store.Tx, from ID, now time.Time) error {
	cutoff, err := expiryCutoff(tx, now)
	if err != nil {
		return err
	}
	ids, err := takeOldest(tx.Bucket(rowBucket), from, cutoff)
	if err != nil || len(ids) == 0 {
		return err
	}
	r, err := retention(tx)
	if err != nil {
		return err
	}
	newest := ids[len(ids)-1]
	r.ExpiredBefore = clamp(newest.Time().Add(1), r.ExpiredBefore, always.to).UTC()
	for _, model := range awaitedModels(tx) {
		if _, err := takeAwaiting(tx, model, firstID(r.ExpiredBefore)); err != nil {
			return err
		}
	}
	return retentionTable.Put(tx, retentionKey, r)
}

// keysCheckedAhead is how many further keys oldestIDs reads. That is a few pages of rows.
const keysCheckedAhead = 64

// oldestIDs returns up to rowsPerUpdate of the ids in [from, before), in order.
//
// A page that has lost only a sector can be read, but has wrong keys. Such a key
// could not be deleted, or would hide the ids after it. So the keys must be in
// order, and so must those that follow them, whose pages a deletion may rewrite.
func oldestIDs(b *bolt.Bucket, from, before ID) (ids []ID, err error) {
	var previous []byte
	ahead := 0
	c := b.Cursor()
	for key, _ := c.Seek(from[:]); key != nil && ahead < keysCheckedAhead; key, _ = c.Next() {
		if len(key) != len(ID{}) || bytes.Compare(key, previous) <= 0 {
			return nil, errDamaged
		}
		previous = key
		if ID(key).less(before) && len(ids) < rowsPerUpdate {
			ids = append(ids, ID(key))
		} else {
			ahead++
		}
	}
	return ids, nil
}

// takeOldest deletes the oldestIDs, and returns them.
func takeOldest(b *bolt.Bucket, from, before ID) ([]ID, error) {
	ids, err := oldestIDs(b, from, before)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if err := b.Delete(id[:]); err != nil {
			return nil, err
		}
	}
	return ids, nil
}
