package meter

import "launchpad/internal/store"

// freePagesListed bounds the list of free pages that each commit writes out. After many
// rows have expired at once it would dwarf the rows, so it is then written only on
// closing. If the daemon dies meanwhile, bbolt works it out again at the next start.
const freePagesListed = 4096

func (l *Ledger) update(write func(*posting) error) error {
	return l.db.Update(func(tx *store.Tx) error {
		l.db.NoFreelistSync = !l.closed.Load() && l.db.Stats().FreePageN > freePagesListed
		p := &posting{tx: tx, zone: l.zone, byKey: make(map[string]*sums, len(grains)*len(rollups))}
		if err := write(p); err != nil {
			return err
		}
		return p.save()
	})
}
