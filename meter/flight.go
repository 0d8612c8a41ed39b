package meter

import (
	"slices"

	"launchpad/internal/store"
)

// Begin returns once an in_flight copy of the row is on disk. The row's tokens
// and prices are what it is settled at if the daemon dies. It counts in no sum
// until a Commit with the same ID replaces it. After an error, Abandon it.
func (l *Ledger) Begin(row *Row) error {
	b, err := l.enqueueInFlight(row)
	if err != nil {
		return err
	}
	return b.wait()
}

// Checkpoint is Begin for an answer that is under way. It replaces an earlier copy, and does not wait for the disk.
func (l *Ledger) Checkpoint(row *Row) {
	_, _ = l.enqueueInFlight(row) // It fails only when the ledger is closed.
}

func (l *Ledger) enqueueInFlight(row *Row) (*batch, error) {
	begun := *row
	begun.Status = InFlight
	begun.Outcome = ""
	rec := newEntry(&begun).record
	return l.enqueue(func(b *batch) {
		l.inFlight[rec.id] = true
		b.begun = append(b.begun, rec)
	})
}

// Abandon drops the in_flight row of a call that was not billed. It does not wait for the disk.
func (l *Ledger) Abandon(id ID) { _, _ = l.enqueue(func(b *batch) { l.endCallLocked(b, id) }) }

// endCallLocked has the batch delete a row's in_flight copy, and drops any checkpoint of it that is not written yet.
func (l *Ledger) endCallLocked(b *batch, id ID) {
	if l.inFlight[id] {
		delete(l.inFlight, id)
		b.ended = append(b.ended, id)
		b.begun = slices.DeleteFunc(b.begun, func(rec record) bool { return rec.id == id })
	}
}

// saveFlights deletes first, so that an id can be abandoned and begun again.
func (b *batch) saveFlights(tx *store.Tx) error {
	if len(b.ended)+len(b.begun) == 0 {
		return nil
	}
	flights := tx.Bucket(flightBucket)
	for _, id := range b.ended {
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

// settleLeftovers bills the calls whose end no daemon will see.
func settleLeftovers(w *ledgerTx, isLeftover func(ID) bool) error {
	rows, err := inFlight(w.tx)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if !isLeftover(row.ID) {
			continue
		}
		row.Outcome, row.Reason = Failed, "the daemon stopped before the call ended"
		row.Status, row.TokensEstimated = Estimated, true
		if row.Unpriced {
			row.Status = Pending
		}
		if err := w.put(newEntry(row)); err != nil {
			return err
		}
		if err := w.tx.Bucket(flightBucket).Delete(row.ID[:]); err != nil {
			return err
		}
	}
	return nil
}
