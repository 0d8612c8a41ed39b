package meter

import (
	"fmt"
	"slices"
	"time"

	"launchpad/internal/store"
)

// Scan calls visit with partial sums that together make up exactly the
// filter's requests. The labels are set on the dimensions in by, at least.
// Neither argument may be kept after the call.
func (l *Ledger) Scan(f Filter, by []Dimension, visit func(*Labels, *Totals)) error {
	var labels Labels
	return l.newScan(f, by, func(stored *storedLabels, s *sums) {
		stored.copyTo(&labels, by)
		visit(&labels, new(s.totals()))
	}).run(f.span())
}

// A scan sums from the rollups what it can, and the rest from the rows.
type scan struct {
	ledger *Ledger
	filter Filter
	match  matcher
	rollup rollup
	// covered is true if the rollup has all the dimensions needed.
	covered bool
	visit   func(*storedLabels, *sums)

	// oldestRow is the earliest time from which rows were needed.
	oldestRow time.Time
}

func (l *Ledger) newScan(f Filter, by []Dimension, visit func(*storedLabels, *sums)) *scan {
	s := &scan{ledger: l, filter: f, match: f.matcher(), visit: visit, oldestRow: always.to}
	needed := slices.Clone(by)
	for _, c := range s.match {
		needed = append(needed, c.on)
	}
	s.rollup, s.covered = covering(needed)
	return s
}

func (s *scan) run(over span) error {
	if err := s.cover(over, grains[:]); err != nil {
		return fmt.Errorf("sum usage: %w", err)
	}
	return nil
}

// missedBefore is the time before which rows have expired, if the scan needed any of them. Otherwise it is zero.
func (s *scan) missedBefore() (time.Time, error) {
	kept, err := s.ledger.Retention()
	if s.oldestRow.Before(kept.ExpiredBefore) {
		return kept.ExpiredBefore, err
	}
	return time.Time{}, err
}

// cover reads the periods that lie wholly in the span at the first grain, and
// leaves the others to the finer grains and at last to the rows.
func (s *scan) cover(over span, grains []grain) error {
	if len(grains) == 0 {
		return s.rows(over)
	}
	periods, err := s.ledger.periods(grains[0], over)
	if err != nil {
		return err
	}
	for _, p := range periods {
		switch {
		case !s.covered:
			err = s.rows(p.within(over))
		case over.covers(p.span):
			err = s.ledger.view(func(tx *store.Tx) error {
				return s.rollup.read(tx, p, s.match, func(labels *storedLabels, sum *sums) bool {
					sum.capTokens()
					s.visit(labels, sum)
					return true
				})
			})
		default:
			err = s.cover(p.within(over), grains[1:])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *scan) rows(over span) error {
	var head recordHead
	s.oldestRow = clamp(over.from, always.from, s.oldestRow)
	part := s.filter
	part.From = over.from
	part.To = over.to
	return s.ledger.search(part, "", ID{}, func(rec record) error {
		if _, err := rec.readHead(&head); err != nil {
			return err
		}
		// Rows must give the sums that the rollups would.
		head.labels.fold(head.folded)
		if s.match.matches(&head.labels) {
			s.visit(&head.labels, &head.share)
		}
		return nil
	})
}
