package meter

import (
	"context"
	"fmt"
	"time"

	bolt "go.etcd.io/bbolt"

	"launchpad/internal/base/problem"
	"launchpad/internal/store"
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

func retention(tx *store.Tx) (Retention, error) {
	r, found, err := retentionTable.Get(tx, retentionKey)
	if !found {
		r.Days = DefaultRetention
	}
	return r, err
}

// Retention returns the stored setting.
func (l *Ledger) Retention() (r Retention, err error) {
	err = l.db.View(func(tx *store.Tx) error {
		r, err = retention(tx)
		return err
	})
	return r, err
}

// SetRetention changes how long rows are kept, from the next Expire.
func (l *Ledger) SetRetention(days int) error {
	if days < 1 || days > MaxRetention {
		return problem.Invalid("days", "must be from 1 to %d", MaxRetention)
	}
	return l.db.Update(func(tx *store.Tx) error {
		r, err := retention(tx)
		if err != nil {
			return err
		}
		r.Days = days
		return retentionTable.Put(tx, retentionKey, r)
	})
}

// Expire deletes the rows that are past their time, a few in each transaction.
// Their pages are used again, so the file stops growing.
func (l *Ledger) Expire(ctx context.Context, now time.Time) error {
	for ctx.Err() == nil {
		var due bool
		err := l.db.View(func(tx *store.Tx) error {
			r, err := retention(tx)
			oldest, _ := tx.Bucket(rowBucket).Cursor().First()
			due = oldest != nil && ID(oldest).less(r.cutoff(now))
			return err
		})
		if err == nil && due {
			err = l.update(func(p *posting) error { return expireSome(p.tx, now) })
		}
		if err != nil {
			return fmt.Errorf("expire rows: %w", err)
		}
		if !due {
			break
		}
	}
	return nil
}

func (r Retention) cutoff(now time.Time) ID {
	return firstID(clamp(now.AddDate(0, 0, -r.Days), always.from, always.to))
}

func expireSome(tx *store.Tx, now time.Time) error {
	r, err := retention(tx)
	if err != nil {
		return err
	}
	ids, err := takeOldest(tx.Bucket(rowBucket), r.cutoff(now), rowsPerUpdate)
	if err != nil || len(ids) == 0 {
		return err
	}
	r.ExpiredBefore = clamp(ids[len(ids)-1].Time().Add(1), r.ExpiredBefore, always.to).UTC()
	for _, model := range awaitedModels(tx) {
		if _, err := takeAwaiting(tx, model, firstID(r.ExpiredBefore)); err != nil {
			return err
		}
	}
	return retentionTable.Put(tx, retentionKey, r)
}

// takeOldest deletes up to limit of the ids that are less than before, and returns them in order.
func takeOldest(b *bolt.Bucket, before ID, limit int) (ids []ID, err error) {
	c := b.Cursor()
	for key, _ := c.First(); key != nil && ID(key).less(before) && len(ids) < limit; key, _ = c.Next() {
		ids = append(ids, ID(key))
	}
	for _, id := range ids {
		if err := b.Delete(id[:]); err != nil {
			return nil, err
		}
	}
	return ids, nil
}
