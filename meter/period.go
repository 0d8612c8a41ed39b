package meter

import (
	"encoding/binary"
	"time"

	"launchpad/internal/store"
)

// A grain is a length of period that rows are summed by.
type grain byte

const (
	daily  grain = 'd'
	hourly grain = 'h'
)

// grains runs from the coarsest to the finest.
var grains = [...]grain{daily, hourly}

// A span is the times [from, to).
type span struct{ from, to time.Time }

func (s span) empty() bool            { return !s.from.Before(s.to) }
func (s span) holds(t time.Time) bool { return !t.Before(s.from) && t.Before(s.to) }
func (s span) covers(u span) bool     { return !u.from.Before(s.from) && !u.to.After(s.to) }
func (s span) within(u span) span {
	return span{clamp(s.from, u.from, u.to), clamp(s.to, u.from, u.to)}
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

// A period is an hour or a day that has rows. It follows the calendar of the
// zone in force when its first row came, so that local days need no rows to be
// summed. Its bounds are stored, and periods of one grain never overlap, so the
// sums stay right when the zone changes.
type period struct {
	grain grain
	span
}

func appendTime(dst []byte, t time.Time) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(max(t.Unix(), 0)))
}

func timeAt(src []byte) time.Time { return time.Unix(int64(binary.BigEndian.Uint64(src)), 0) }

// storedPeriod reads an entry of the periods bucket, whose key is a grain and an end, and whose value is a start.
func storedPeriod(g grain, key, value []byte) (p period, ok bool) {
	if key == nil || grain(key[0]) != g {
		return p, false
	}
	return period{g, span{timeAt(value), timeAt(key[1:])}}, true
}

// endingAfter is the least key of a period that ends after t.
func (g grain) endingAfter(t time.Time) []byte {
	return appendTime([]byte{byte(g)}, t.Add(time.Second))
}

// periodAt returns the period that holds t, and opens it if there is none.
func periodAt(tx *store.Tx, g grain, t time.Time, zone *time.Location) (period, error) {
	b := tx.Bucket(periodBucket)
	c := b.Cursor()
	key, value := c.Seek(g.endingAfter(t))
	next, hasNext := storedPeriod(g, key, value)
	if hasNext && next.holds(t) {
		return next, nil
	}
	window := Hour
	if g == daily {
		window = Day
	}
	p := period{grain: g}
	p.from, p.to = window.Period(t, zone)
	// The new period is cut where it would overlap one from another time zone.
	if hasNext && next.from.Before(p.to) {
		p.to = next.from
	}
	key, value = seekBelow(c, g.endingAfter(t))
	if previous, ok := storedPeriod(g, key, value); ok && previous.to.After(p.from) {
		p.from = previous.to
	}
	return p, b.Put(appendTime([]byte{byte(g)}, p.to), appendTime(nil, p.from))
}

// periods returns those of a grain that overlap a span, oldest first.
func (l *Ledger) periods(g grain, over span) (found []period, err error) {
	if over.empty() {
		return nil, nil
	}
	err = l.view(func(tx *store.Tx) error {
		c := tx.Bucket(periodBucket).Cursor()
		for key, value := c.Seek(g.endingAfter(over.from)); ; key, value = c.Next() {
			p, ok := storedPeriod(g, key, value)
			if !ok || !p.from.Before(over.to) {
				return nil
			}
			found = append(found, p)
		}
	})
	return found, err
}
