package meter

import (
	"time"

	"launchpad/internal/store"
)

// A ledgerTx is a transaction that changes rows. It gathers their additions to
// the rollups, so that it touches each stored sum once.
type ledgerTx struct {
	tx      *store.Tx
	zone    *time.Location
	current [len(grains)]period // current holds the day and the hour of the last addition.
	byKey   map[string]*sums    // byKey holds the additions that save will make.
	key     []byte              // key is a buffer to build keys in.
}

// enterPeriods makes the periods that hold a time the current ones.
func (w *ledgerTx) enterPeriods(at time.Time) error {
	for i, g := range grains {
		if w.current[i].holds(at) {
			continue
		}
		entered, err := periodAt(w.tx, g, at, w.zone)
		if err != nil {
			return err
		}
		w.current[i] = entered
	}
	return nil
}

// add adds s to every rollup of the day and the hour that hold a time.
func (w *ledgerTx) add(at time.Time, labels Labels, s *sums) error {
	if err := w.enterPeriods(at); err != nil {
		return err
	}
	for _, current := range w.current {
		for r := range rollup(len(rollups)) {
			w.key = r.appendKey(w.key[:0], current, &labels)
			if sum := w.byKey[string(w.key)]; sum != nil {
				sum.add(s)
			} else {
				w.byKey[string(w.key)] = new(*s)
			}
		}
	}
	return nil
}

// save writes the gathered additions to the rollups.
func (w *ledgerTx) save() error {
	var stored sums
	b := w.tx.Bucket(rollupBucket)
	for key, sum := range w.byKey {
		w.key = append(w.key[:0], key...)
		data := b.Get(w.key)
		if data != nil {
			if _, err := stored.cut(data); err != nil {
				return err
			}
			sum.add(&stored)
		}
		if err := b.Put(w.key, sum.append(make([]byte, 0, len(data)+8))); err != nil {
			return err
		}
	}
	return nil
}

// put stores a row and adds it to the rollups. It replaces a row that has the same id.
func (w *ledgerTx) put(e *entry) (err error) {
	rows := w.tx.Bucket(rowBucket)
	rows.FillPercent = 0.95 // Ids arrive nearly in order.
	var folded foldSet
	old := rows.Get(e.id[:])
	isNew := old == nil
	if !isNew {
		folded, err = w.subtract(record{e.id, old})
	} else {
		folded, err = w.chooseFolded(e.id.Time(), e.labels, e.foldable, e.share.n[refused] > 0)
	}
	if err != nil {
		return err
	}
	e.data[foldSetOffset] = byte(folded)
	if err := rows.Put(e.id[:], e.data); err != nil {
		return err
	}
	if err := noteAwaiting(w.tx, e); err != nil {
		return err
	}
	labels := e.labels.fold(folded)
	if isNew {
		if err := w.countRepairs(e.id.Time(), labels[Model], e.repairs); err != nil {
			return err
		}
	}
	return w.add(e.id.Time(), labels, e.share)
}

// replace stores a changed copy of a row that is in the ledger.
func (w *ledgerTx) replace(row *Row) error {
	e := newEntry(row)
	e.awaiting = nil // The row is noted under those models already.
	return w.put(e)
}

// subtract takes a stored row out of the rollups, and returns the labels that were folded when it went in.
func (w *ledgerTx) subtract(old record) (foldSet, error) {
	var head recordHead
	if _, err := old.readHead(&head); err != nil {
		return 0, err
	}
	var labels Labels
	head.labels.copyTo(&labels, allDimensions)
	return head.folded, w.add(old.id.Time(), labels.fold(head.folded), head.share.negated())
}
