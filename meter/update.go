package meter

import "launchpad/internal/store"

// update commits what write does, together with its additions to the rollups.
func (l *Ledger) update(write func(*ledgerTx) error) error {
	err := l.transact(func(tx *store.Tx) error {
		w := &ledgerTx{tx: tx, zone: l.zone, byKey: make(map[string]*sums, len(grains)*len(rollups))}
		if err := write(w); err != nil {
			return err
		}
		return w.save()
	})
	if err != nil {
		return err
	}
	// The rows are safe whatever happens here, and the next commit tries again.
	if err := store.BalanceFreelist(l.db); err != nil {
		l.log.Debug("the store's freelist was left as it is", "error", err)
	}
	return nil
}
