package meter

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"

	bolt "go.etcd.io/bbolt"

	"launchpad/internal/store"
)

// One read transaction looks at no more rows than this, and copies out no more
// than this. A long one would keep the writer from reusing pages.
const (
	rowsLookedAt = 8192
	rowsCopied   = 256
)

// errEnough ends a search early.
var errEnough = errors.New("enough rows were found")

// A search finds rows, newest first.
type search struct {
	ledger *Ledger
	match  matcher
	kind   Kind
	// before is where to go on from. It moves down as rows are read.
	before ID
	// visit runs with no transaction open. The record is valid until it returns.
	visit func(record) error

	found  []record
	copies []byte // copies holds the data of the records in found.
}

// search visits the rows that match the filter, by their own labels or by those that they are summed under.
func (l *Ledger) search(f Filter, kind Kind, before ID, visit func(record) error) error {
	over := f.span()
	s := &search{ledger: l, match: f.matcher(), kind: kind, before: firstID(over.to), visit: visit}
	if before != (ID{}) && before.less(s.before) {
		s.before = before
		over.to = before.Time().Add(1)
	}
	if err := s.narrow(over, grains[:]); err != nil && !errors.Is(err, errEnough) {
		return fmt.Errorf("read rows: %w", l.noteDamage(err))
	}
	return nil
}

// narrow skips the days, and then the hours, whose rollups show that they have nothing to find.
func (s *search) narrow(over span, grains []grain) error {
	if len(grains) == 0 || len(s.match) == 0 && s.kind == "" {
		return s.read(over)
	}
	periods, err := s.ledger.periods(grains[0], over)
	if err != nil {
		return err
	}
	for _, p := range slices.Backward(periods) {
		possible, err := s.possible(p)
		if err != nil {
			return err
		}
		if !possible {
			continue
		}
		if err := s.narrow(p.within(over), grains[1:]); err != nil {
			return err
		}
	}
	return nil
}

// possible reports whether a period may have a row to find. It asks each rollup that has one of the conditions.
func (s *search) possible(p period) (possible bool, err error) {
	asked := map[rollup]bool{}
	for _, c := range s.match {
		if r, ok := covering([]Dimension{c.on}); ok {
			asked[r] = true
		}
	}
	if len(asked) == 0 {
		asked[byPromptSize] = true // Any rollup will do, and this is the smallest.
	}
	err = s.ledger.view(func(tx *store.Tx) error {
		for r := range asked {
			possible, err = s.possibleIn(tx, r, p)
			if err != nil || !possible {
				return err
			}
		}
		return nil
	})
	return possible, err
}

// possibleIn reports whether a rollup has a sum that a row to find could be in.
func (s *search) possibleIn(tx *store.Tx, r rollup, p period) (possible bool, err error) {
	for _, match := range s.match.within(r).foldedVariants() {
		err := r.read(tx, p, match, func(_ *storedLabels, sum *sums) bool {
			possible = s.kind.in(sum)
			return !possible
		})
		if err != nil || possible {
			return possible, err
		}
	}
	return false, nil
}

func (s *search) read(over span) error {
	least := firstID(over.from)
	if end := firstID(over.to); end.less(s.before) {
		s.before = end
	}
	for least.less(s.before) {
		s.found = s.found[:0]
		s.copies = s.copies[:0]
		if err := s.ledger.view(func(tx *store.Tx) error { return s.page(tx, least) }); err != nil {
			return err
		}
		for _, rec := range s.found {
			if err := s.visit(rec); err != nil {
				return err
			}
		}
	}
	return nil
}

// page copies the next few rows that match into s.found, going no lower than least.
func (s *search) page(tx *store.Tx, least ID) error {
	var head recordHead
	c := tx.Bucket(rowBucket).Cursor()
	above, _ := c.Seek(s.before[:])
	if err := checkAbove(c, above, s.before[:]); err != nil {
		return err
	}
	key, data := seekBelow(c, s.before[:])
	for looked := 0; looked < rowsLookedAt && len(s.found) < rowsCopied; looked++ {
		if key == nil || bytes.Compare(key, least[:]) < 0 {
			s.before = least
			return checkBelow(c, key, least[:])
		}
		// A key that is out of order would make the search go round for ever.
		if len(key) != len(ID{}) || !ID(key).less(s.before) || len(data) > maxRecordSize {
			return errDamaged
		}
		s.before = ID(key)
		wanted, err := s.wants(record{s.before, data}, &head)
		if err != nil {
			return err
		}
		if wanted {
			s.copies = append(s.copies, data...)
			s.found = append(s.found, record{s.before, s.copies[len(s.copies)-len(data):]})
		}
		key, data = c.Prev()
	}
	return nil
}

// wants reads no more of a record than it takes to tell. head is scratch space.
func (s *search) wants(rec record, head *recordHead) (bool, error) {
	folded, labelCount, rest := rec.header()
	head.labels.cut(rest, min(labelCount, s.match.labelsNeeded()))
	wanted := s.match.matches(&head.labels)
	if !wanted && folded != 0 {
		head.labels.fold(folded)
		wanted = s.match.matches(&head.labels)
	}
	if !wanted || s.kind == "" {
		return wanted, nil
	}
	_, err := rec.readHead(head)
	return s.kind.in(&head.share), err
}

// seekBelow moves to the greatest key that is less than limit.
func seekBelow(c *bolt.Cursor, limit []byte) (key, value []byte) {
	if next, _ := c.Seek(limit); next == nil {
		return c.Last()
	}
	return c.Prev()
}

// Rows yields the filter's settled rows, newest first. No transaction is open while the caller runs.
func (l *Ledger) Rows(f Filter) iter.Seq2[*Row, error] { return l.Find(f, "", ID{}) }

// Find is Rows for those of one kind. Unless before is zero, it starts below that id.
func (l *Ledger) Find(f Filter, kind Kind, before ID) iter.Seq2[*Row, error] {
	return func(yield func(*Row, error) bool) {
		err := l.search(f, kind, before, func(rec record) error {
			row, err := rec.row()
			if err == nil && !yield(row, nil) {
				return errEnough
			}
			return err
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

func storedRow(tx *store.Tx, id ID) (*Row, error) {
	for _, bucket := range [][]byte{rowBucket, flightBucket} {
		if data := tx.Bucket(bucket).Get(id[:]); data != nil {
			return record{id, data}.row()
		}
	}
	return nil, nil
}
