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
	before ID // where to go on from; it moves down
	// visit runs with no transaction open. The record is valid until it returns.
	visit func(record) error

	found  []record
	copies []byte
}

func (l *Ledger) search(f Filter, kind Kind, before ID, visit func(record) error) error {
	over := f.span()
	s := &search{ledger: l, match: f.matcher(), kind: kind, before: firstID(over.to), visit: visit}
	if before != (ID{}) && before.less(s.before) {
		s.before, over.to = before, before.Time().Add(1)
	}
	if err := s.narrow(over, grains[:]); err != nil && !errors.Is(err, errEnough) {
		return fmt.Errorf("read rows: %w", err)
	}
	return nil
}

// narrow skips the days, and then the hours, whose rollups show that they have nothing to find.
func (s *search) narrow(over span, grains []grain) error {
	if len(grains) == 0 || len(s.match) == 0 && s.kind == "" {
		return s.read(over)
	}
	periods, err := s.ledger.periods(grains[0], over)
	for _, p := range slices.Backward(periods) {
		var possible bool
		if possible, err = s.possible(p); possible {
			err = s.narrow(p.within(over), grains[1:])
		}
		if err != nil {
			break
		}
	}
	return err
}

// possible asks the rollups about each condition in turn, together with those that the same rollup has.
func (s *search) possible(p period) (possible bool, err error) {
	asked := map[rollup]bool{0: len(s.match) == 0}
	for _, c := range s.match {
		r, _ := covering([]Dimension{c.on})
		asked[r] = true
	}
	err = s.ledger.db.View(func(tx *store.Tx) error {
		for r, ask := range asked {
			if !ask {
				continue
			}
			known := slices.DeleteFunc(slices.Clone(s.match), func(c condition) bool { return !slices.Contains(rollups[r], c.on) })
			possible = false
			err := r.read(tx, p, known, func(_ *storedLabels, sum *sums) bool {
				possible = s.kind.in(sum)
				return !possible
			})
			if err != nil || !possible {
				return err
			}
		}
		return nil
	})
	return possible, err
}

func (s *search) read(over span) error {
	least := firstID(over.from)
	if end := firstID(over.to); end.less(s.before) {
		s.before = end
	}
	for least.less(s.before) {
		s.found, s.copies = s.found[:0], s.copies[:0]
		if err := s.ledger.db.View(func(tx *store.Tx) error { return s.page(tx, least) }); err != nil {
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

func (s *search) page(tx *store.Tx, least ID) error {
	var (
		labels storedLabels
		share  sums
	)
	needed := s.match.leading()
	c := tx.Bucket(rowBucket).Cursor()
	key, data := seekBelow(c, s.before[:])
	for looked := 0; looked < rowsLookedAt && len(s.found) < rowsCopied; looked++ {
		if key == nil || bytes.Compare(key, least[:]) < 0 {
			s.before = least
			break
		}
		s.before = ID(key)
		rest := labels.cut(data, needed)
		wanted := s.match.matches(&labels)
		if wanted && s.kind != "" {
			if _, err := share.cut(labels.cut(rest, allDimensions[len(needed):])); err != nil {
				return err
			}
			wanted = s.kind.in(&share)
		}
		if wanted {
			s.copies = append(s.copies, data...)
			s.found = append(s.found, record{s.before, s.copies[len(s.copies)-len(data):]})
		}
		key, data = c.Prev()
	}
	return nil
}

// seekBelow moves to the greatest key that is less than limit.
func seekBelow(c *bolt.Cursor, limit []byte) (key, value []byte) {
	if key, _ = c.Seek(limit); key == nil {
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
