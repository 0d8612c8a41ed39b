package meter

import (
	"time"

	"launchpad/internal/store"
)

// A posting is a transaction that changes rows. It gathers their additions to
// the rollups, so that it touches each stored sum once.
type posting struct {
	tx      *store.Tx
	zone    *time.Location
	current [len(grains)]period // current holds the day and the hour of the last addition.
	byKey   map[string]*sums    // byKey holds the additions that save will make.
	key     []byte              // key is a buffer to build keys in.
}

// enterPeriods makes the periods that hold a time the current ones.
func (p *posting) enterPeriods(at time.Time) error {
	for i, g := range grains {
		if p.current[i].holds(at) {
			continue
		}
		entered, err := periodAt(p.tx, g, at, p.zone)
		if err != nil {
			return err
		}
		p.current[i] = entered
	}
	return nil
}

// add adds s to every rollup of the day and the hour that hold a time.
func (p *posting) add(at time.Time, labels Labels, s *sums) error {
	if err := p.enterPeriods(at); err != nil {
		return err
	}
	for _, current := range p.current {
		for r := range rollup(len(rollups)) {
			p.key = r.appendKey(p.key[:0], current, &labels)
			if sum := p.byKey[string(p.key)]; sum != nil {
				sum.add(s)
			} else {
				p.byKey[string(p.key)] = new(*s)
			}
		}
	}
	return nil
}

// save writes the gathered additions to the rollups.
func (p *posting) save() error {
	var stored sums
	b := p.tx.Bucket(rollupBucket)
	for key, sum := range p.byKey {
		p.key = append(p.key[:0], key...)
		data := b.Get(p.key)
		if data != nil {
			if _, err := stored.cut(data); err != nil {
				return err
			}
			sum.add(&stored)
		}
		if err := b.Put(p.key, sum.append(make([]byte, 0, len(data)+8))); err != nil {
			return err
		}
	}
	return nil
}

// put stores a row and adds it to the rollups. It replaces a row that has the same id.
func (p *posting) put(e *entry) (err error) {
	rows := p.tx.Bucket(rowBucket)
	rows.FillPercent = 0.95 // Ids arrive nearly in order.
	var folded foldSet
	if old := rows.Get(e.id[:]); old != nil {
		folded, err = p.subtract(record{e.id, old})
	} else {
		folded, err = p.chooseFolded(e.id.Time(), e.labels, e.foldable, e.share.n[refused] > 0)
	}
	if err != nil {
		return err
	}
	e.data[foldSetOffset] = byte(folded)
	if err := rows.Put(e.id[:], e.data); err != nil {
		return err
	}
	if err := noteAwaiting(p.tx, e); err != nil {
		return err
	}
	return p.add(e.id.Time(), e.labels.fold(folded), e.share)
}

// replace stores a changed copy of a row that is in the ledger.
func (p *posting) replace(row *Row) error {
	e := newEntry(row)
	e.awaiting = nil // The row is noted under those models already.
	return p.put(e)
}

// subtract takes a stored row out of the rollups, and returns the labels that were folded when it went in.
func (p *posting) subtract(old record) (foldSet, error) {
	var head recordHead
	if _, err := old.readHead(&head); err != nil {
		return 0, err
	}
	var labels Labels
	head.labels.copyTo(&labels, allDimensions)
	return head.folded, p.add(old.id.Time(), labels.fold(head.folded), head.share.negated())
}
