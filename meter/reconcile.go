package meter

import (
	"context"
	"fmt"

	"launchpad/internal/store"
	"launchpad/pricing"
)

// awaiting names the models whose prices the row lacks. The awaiting bucket
// has a bucket for each such model, which holds the ids of its rows.
func (r *Row) awaiting() (models []string) {
	if r.Outcome == Refused {
		return nil
	}
	if r.Unpriced && r.Status == Pending && r.Labels[Model] != "" {
		models = append(models, r.Labels[Model])
	}
	for _, other := range []Counterfactual{r.Comparison, r.Reference} {
		if other.Model != "" && other.Cost == nil && r.used() {
			models = append(models, other.Model)
		}
	}
	for a := range r.earlier {
		if a.List.IsZero() && a.Model != "" {
			models = append(models, a.Model)
		}
	}
	return models
}

func noteAwaiting(tx *store.Tx, e *entry) error {
	for _, model := range e.awaiting {
		b, err := tx.Bucket(awaitingBucket).CreateBucketIfNotExists([]byte(model))
		if err != nil {
			return err
		}
		if err := b.Put(e.id[:], []byte{}); err != nil {
			return err
		}
	}
	return nil
}

func awaitedModels(tx *store.Tx) (models []string) {
	c := tx.Bucket(awaitingBucket).Cursor()
	for name, _ := c.First(); name != nil; name, _ = c.Next() {
		models = append(models, string(name))
	}
	return models
}

// takeAwaiting removes some of a model's oldest ids, and the model with the last of them.
func takeAwaiting(tx *store.Tx, model string, before ID) ([]ID, error) {
	b := tx.Bucket(awaitingBucket).Bucket([]byte(model))
	if b == nil {
		return nil, nil
	}
	ids, err := takeOldest(b, before, rowsPerUpdate)
	if left, _ := b.Cursor().First(); err == nil && left == nil {
		err = tx.Bucket(awaitingBucket).DeleteBucket([]byte(model))
	}
	return ids, err
}

// Awaited returns the models whose prices some rows wait for, in order.
func (l *Ledger) Awaited() (models []string, err error) {
	err = l.db.View(func(tx *store.Tx) error {
		models = awaitedModels(tx)
		return nil
	})
	return models, err
}

// Reconcile gives rows the prices that they waited for, and corrects the
// rollups. It never changes a figure that was known. It returns how many
// pending rows it priced; if any, quota counters must be counted again.
func (l *Ledger) Reconcile(ctx context.Context, priceOf func(model string) pricing.Price) (priced int, err error) {
	models, err := l.Awaited()
	for _, model := range models {
		known := NamedPrice{model, priceOf(model)}
		for more := known.Price.Priced(); more && ctx.Err() == nil; {
			var some int
			if err := l.update(func(p *posting) (err error) { some, more, err = reconcileSome(p, known); return err }); err != nil {
				return priced, fmt.Errorf("reconcile %s: %w", model, err)
			}
			priced += some
		}
	}
	return priced, err
}

func reconcileSome(p *posting, known NamedPrice) (priced int, more bool, err error) {
	ids, err := takeAwaiting(p.tx, known.Model, firstID(always.to))
	if err != nil {
		return 0, false, err
	}
	for _, id := range ids {
		row, err := storedRow(p.tx, id)
		if err != nil {
			return 0, false, err
		} else if row == nil {
			continue
		}
		priced += int(one(row.learn(known)))
		if err := row.learnAttempts(p.tx, known); err != nil {
			return 0, false, err
		}
		e := newEntry(row)
		e.awaiting = nil // it is still noted under any other model
		if err := p.put(e); err != nil {
			return 0, false, err
		}
	}
	return priced, len(ids) == rowsPerUpdate, nil
}

// learn fills in what the row lacked of a price, and reports whether that was its own.
func (r *Row) learn(known NamedPrice) (own bool) {
	if own = r.Unpriced && r.Labels[Model] == known.Model; own {
		estimated := r.TokensEstimated
		r.Bill(known.Price, r.Tokens, Reconciled)
		if r.TokensEstimated = estimated; !r.Superseded {
			r.lowerFloor(known)
		}
	}
	if r.Comparison.Cost == nil && r.Comparison.Model == known.Model {
		r.compareOnBox(known)
	}
	if r.Reference.Cost == nil && r.Reference.Model == known.Model {
		r.compareReference(known)
	}
	return own
}

func (r *Row) learnAttempts(tx *store.Tx, known NamedPrice) error {
	for a := range r.earlier {
		row, err := storedRow(tx, a.Row)
		if err != nil {
			return err
		} else if row != nil {
			row.learn(known)
			a.Cost, a.List = row.Cost, row.List
		}
	}
	return nil
}
