package access

import "launchpad/internal/store"

// RecordIn logs a change in the transaction that makes it, so that neither is stored without the other.
func RecordIn(tx *store.Tx, event Event) error { return logEvent(tx, event) }
