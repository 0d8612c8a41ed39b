package meter

// After a handover, the old daemon's calls are still in flight, and it sends their rows to the new one.

import (
	"maps"
	"slices"

	"launchpad/internal/store"
)

// PackedRow is a row as it is stored, which every later version can read.
type PackedRow struct {
	ID   ID
	Data []byte
}

// Pack encodes a row.
func (r *Row) Pack() PackedRow { return PackedRow{r.ID, newEntry(r).data} }

// Unpack is the inverse of Pack.
func (p PackedRow) Unpack() (*Row, error) { return record{p.ID, p.Data}.row() }

// Flush returns once all that the ledger has been given is on disk.
func (l *Ledger) Flush() error {
	b, err := l.enqueue(func(*batch) {})
	if err != nil {
		return err
	}
	return b.wait()
}

// InFlight lists the calls that have an in_flight row.
func (l *Ledger) InFlight() []ID {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.inFlight))
}

// AdoptInFlight has Commit and Abandon end the in_flight rows that another daemon began.
func (l *Ledger) AdoptInFlight(ids []ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		l.inFlight[id] = true
	}
}

// DisownInFlight undoes AdoptInFlight. The rows stay in the store.
func (l *Ledger) DisownInFlight(ids []ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		delete(l.inFlight, id)
	}
}

// SettleInFlight bills the calls of a daemon that has died, as Open does.
func (l *Ledger) SettleInFlight(ids []ID) error {
	if err := l.Flush(); err != nil {
		return err
	}
	defer l.DisownInFlight(ids)
	return l.update(func(w *ledgerTx) error {
		return settleLeftovers(w, func(id ID) bool { return slices.Contains(ids, id) })
	})
}

// HasSettled reports whether a row of that id has been committed.
func (l *Ledger) HasSettled(id ID) (settled bool, err error) {
	err = l.view(func(tx *store.Tx) error {
		settled = tx.Bucket(rowBucket).Get(id[:]) != nil
		return nil
	})
	return settled, err
}
