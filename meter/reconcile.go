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
		if a.List.IsZero() && a.Model != "" && a.Model != SearchModel {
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
	ids, err := takeOldest(b, ID{}, before)
	if err != nil {
		return nil, err
	}
	if left, _ := b.Cursor().First(); left == nil {
		return ids, tx.Bucket(awaitingBucket).DeleteBucket([]byte(model))
	}
	return ids, nil
}

// Awaited returns the models whose prices some rows wait for, in order.
func (l *Ledger) Awaited() (models []string, err error) {
	err = l.view(func(tx *store.Tx) error {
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
	if err != nil {
		return 0, err
	}
	for _, model := range models {
		known := NamedPrice{model, priceOf(model)}
		for more := known.Price.Priced(); more && ctx.Err() == nil; {
			var some int
			err := l.update(func(w *ledgerTx) (err error) {
				some, more, err = l.reconcileSome(w, known)
				return err
			})
			if err != nil {
				return priced, fmt.Errorf("reconcile %s: %w", model, err)
			}
			priced += some
		}
	}
	return priced, nil
}

// reconcileSome gives a price to one transaction's worth of the rows that wait for it.
func (l *Ledger) reconcileSome(w *ledgerTx, known NamedPrice) (priced int, more bool, err error) {
	ids, err := takeAwaiting(w.tx, known.Model, firstID(always.to))
	if err != nil {
		return 0, false, err
	}
	for _, id := range ids {
		var row *Row
		var wasPending bool
		err := store.Guard(func() (err error) {
			row, err = storedRow(w.tx, id)
			if row == nil {
				return err
			}
			wasPending = row.learn(known)
			return row.learnAttempts(w.tx, known)
		})
		if l.noteDamage(err) != nil || row == nil {
			continue // The row is damaged or has expired, which must not keep the others waiting.
		}
		if err := w.replace(row); err != nil {
			return 0, false, err
		}
		if wasPending {
			priced++
		}
	}
	return priced, len(ids) == rowsPerUpdate, nil
}

// learn fills in what the row lacked of a price, and reports whether that was its own model's.
func (r *Row) learn(known NamedPrice) (own bool) {
	if r.Void != nil {
		return false
	}
	own = r.Unpriced && r.Labels[Model] == known.Model
	if own {
		estimated := r.TokensEstimated
		r.Bill(known.Price, r.Tokens, Reconciled)
		r.TokensEstimated = estimated
		if !r.Superseded {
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

// learnAttempts updates the row's copies of its earlier attempts' prices.
func (r *Row) learnAttempts(tx *store.Tx, known NamedPrice) error {
	for a := range r.earlier {
		row, err := storedRow(tx, a.Row)
		if err != nil {
			return err
		}
		if row != nil {
			row.learn(known)
			a.Cost = row.Cost
			a.List = row.List
		}
	}
	return nil
}
