package meter

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/fxamacker/cbor/v2"

	"launchpad/internal/store"
)

// Filter picks the requests admitted in [From, To) whose labels equal Where's.
// A zero time leaves that end open. A value of "" picks the requests that have none.
type Filter struct {
	From, To time.Time
	Where    map[Dimension]string
}

// The times that an ID can hold, in whole days.
var (
	dawn = time.Unix(0, 0)
	dusk = time.Unix(0, math.MaxInt64).Truncate(daily.length())
)

func (f Filter) bounds() (from, to time.Time) {
	if f.To.IsZero() {
		f.To = dusk
	}
	return clamp(f.From, dawn, dusk), clamp(f.To, dawn, dusk)
}

func clamp(t, earliest, latest time.Time) time.Time {
	switch {
	case t.Before(earliest):
		return earliest
	case t.After(latest):
		return latest
	}
	return t
}

func (f Filter) matches(labels *Labels) bool {
	for d, value := range f.Where {
		if labels[d] != value {
			return false
		}
	}
	return true
}

// Scan calls visit with partial sums that together make up exactly the
// filter's requests. The labels are set on the dimensions in by, at least.
// Neither argument may be kept after the call.
func (l *Ledger) Scan(f Filter, by []Dimension, visit func(*Labels, *Totals)) error {
	from, to := f.bounds()
	r, covered := covering(slices.AppendSeq(slices.Clone(by), maps.Keys(f.Where)))
	s := scan{l, f, r, visit}
	if !covered {
		return s.cover(from, to)
	}
	return s.cover(from, to, daily, hourly)
}

type scan struct {
	ledger *Ledger
	filter Filter
	rollup rollup
	visit  func(*Labels, *Totals)
}

// cover reads the whole periods of [from, to) at the first grain, and leaves
// both ends to the finer grains and at last to the rows.
func (s *scan) cover(from, to time.Time, grains ...grain) error {
	if !from.Before(to) {
		return nil
	}
	if len(grains) == 0 {
		for row, err := range s.ledger.Rows(Filter{from, to, s.filter.Where}) {
			if err != nil {
				return err
			}
			s.visit(&row.Labels, new(row.Totals()))
		}
		return nil
	}
	g, finer := grains[0], grains[1:]
	first := clamp(from.Add(g.length()-1).Truncate(g.length()), from, to)
	last := clamp(to.Truncate(g.length()), first, to)
	if err := s.cover(from, first, finer...); err != nil {
		return err
	}
	if err := s.ledger.db.View(func(tx *store.Tx) error { return s.periods(tx, g, first, last) }); err != nil {
		return fmt.Errorf("read rollups: %w", err)
	}
	return s.cover(last, to, finer...)
}

func (s *scan) periods(tx *store.Tx, g grain, period, end time.Time) error {
	var labels Labels
	c := tx.Bucket(rollupBucket).Cursor()
	for period.Before(end) {
		prefix := s.rollup.appendPrefix(nil, g, period)
		key, data := c.Seek(prefix)
		for ; bytes.HasPrefix(key, prefix); key, data = c.Next() {
			if s.rollup.readLabels(key[prefixSize:], &labels); !s.filter.matches(&labels) {
				continue
			}
			var t Totals
			if err := cbor.Unmarshal(data, &t); err != nil {
				return err
			}
			s.visit(&labels, &t)
		}
		if key == nil || grain(key[0]) != g {
			break
		}
		period = clamp(periodOf(key), period.Add(g.length()), dusk) // skips empty periods
	}
	return nil
}

// pageSize is how many rows one read transaction looks at. A long transaction
// would keep the writer from reusing pages.
const pageSize = 512

// Rows yields the filter's rows, newest first. No transaction is open while the caller runs.
func (l *Ledger) Rows(f Filter) iter.Seq2[*Row, error] {
	return func(yield func(*Row, error) bool) {
		from, to := f.bounds()
		for least, before := firstID(from), firstID(to); before != least; {
			var page []*Row
			err := l.db.View(func(tx *store.Tx) (err error) {
				page, before, err = readPage(tx, least, before)
				return err
			})
			if err != nil {
				yield(nil, fmt.Errorf("read rows: %w", err))
				return
			}
			for _, row := range page {
				if f.matches(&row.Labels) && !yield(row, nil) {
					return
				}
			}
		}
	}
}

// readPage reads down from before, and returns where to go on: least, at the end.
func readPage(tx *store.Tx, least, before ID) (page []*Row, next ID, err error) {
	c := tx.Bucket(rowBucket).Cursor()
	key, data := c.Seek(before[:])
	if key == nil {
		key, data = c.Last()
	} else {
		key, data = c.Prev()
	}
	for ; key != nil && bytes.Compare(key, least[:]) >= 0; key, data = c.Prev() {
		row := &Row{ID: ID(key)}
		if err := cbor.Unmarshal(data, row); err != nil {
			return nil, least, err
		}
		if page = append(page, row); len(page) == pageSize {
			return page, row.ID, nil
		}
	}
	return page, least, nil
}
