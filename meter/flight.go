package meter

import (
	"launchpad/internal/store"
)

// Begin returns once an in_flight copy of the row is on disk. The row's tokens
// and prices are what it is settled at if the daemon dies. It counts in no sum
// until a Commit with the same ID replaces it. After an error, Abandon it.
func (l *Ledger) Begin(row *Row) error {
	begun := *row
	begun.Status, begun.Outcome = InFlight, ""
	rec := newEntry(&begun).record
	b, err := l.enqueue(func(b *batch) {
		l.flying[rec.id] = true
		b.begun = append(b.begun, rec)
	})
	if err != nil {
		return err
	}
	return b.wait()
}

// Abandon drops the in_flight row of a call that was not billed. It does not wait for the disk.
func (l *Ledger) Abandon(id ID) { _, _ = l.enqueue(func(b *batch) { l.landLocked(b, id) }) }

func (l *Ledger) landLocked(b *batch, id ID) {
	if l.flying[id] {
		delete(l.flying, id)
		b.landed = append(b.landed, id)
	}
}

// saveFlights deletes first, so that an id can be abandoned and begun again.
// Begin waits, so no batch lands a call that it also begins.
func (b *batch) saveFlights(tx *store.Tx) error {
	if len(b.landed)+len(b.begun) == 0 {
		return nil
	}
	flights := tx.Bucket(flightBucket)
	for _, id := range b.landed {
		if err := flights.Delete(id[:]); err != nil {
			return err
		}
	}
	for _, rec := range b.begun {
		if err := flights.Put(rec.id[:], rec.data); err != nil {
			return err
		}
	}
	return nil
}

func inFlight(tx *store.Tx) (rows []*Row, err error) {
	err = tx.Bucket(flightBucket).ForEach(func(key, data []byte) error {
		row, err := record{ID(key), data}.row()
		rows = append(rows, row)
		return err
	})
	return rows, err
}

// settleLeftovers bills the calls whose end the last run did not see.
func settleLeftovers(p *posting) error {
	rows, err := inFlight(p.tx)
	if err != nil {
		return err
	}
	for _, row := range rows {
		row.Outcome, row.Reason = Failed, "the daemon stopped before the call ended"
		row.Status, row.TokensEstimated = Estimated, true
		if row.Unpriced {
			row.Status = Pending
		}
		if err := p.put(newEntry(row)); err != nil {
			return err
		}
		if err := p.tx.Bucket(flightBucket).Delete(row.ID[:]); err != nil {
			return err
		}
	}
	return nil
}
