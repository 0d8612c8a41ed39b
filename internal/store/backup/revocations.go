package backup

import (
	"cmp"
	"time"

	"launchpad/internal/access"
	"launchpad/internal/gateway/capture"
	"launchpad/internal/provider"
	"launchpad/internal/store"
	"launchpad/internal/store/setting"
)

// Revocations says what a restore did so that it gave back no access that had been taken away.
type Revocations struct {
	// Carried has a sentence for each change that was made to the restored store.
	Carried []string
	// Unread says why the replaced store, or a part of it, could not be read. It is nil if all was read.
	Unread error
}

// carryRevocations repeats in the staged store as much as it can read of the replaced one.
func carryRevocations(replaced *store.Locked, stagedPath, stateDir string) (*Revocations, error) {
	var (
		old           access.ReplacedStore
		egressStopped bool
	)
	// Each part is read by itself, so that damage to one does not lose the others.
	keysErr := replaced.Salvage(old.ReadKeys)
	accountsErr := replaced.Salvage(old.ReadAccounts)
	egressErr := replaced.Salvage(func(db *store.DB) error {
		providers, err := provider.Open(db, stateDir)
		if err != nil {
			return err
		}
		egressStopped = providers.Stopped()
		return nil
	})

	result := &Revocations{Unread: cmp.Or(keysErr, accountsErr, egressErr)}
	err := store.Edit(stagedPath, func(db *store.DB) (err error) {
		result.Carried, err = old.CarryRevocations(db)
		if err != nil {
			return err
		}
		wasCapturing, err := capture.StopAll(db, time.Now())
		if wasCapturing {
			result.Carried = append(result.Carried, "The captures that were on when the backup was made are off.")
		}
		if err != nil || !egressStopped {
			return err
		}
		changed, err := stopEgress(db, stateDir)
		if changed {
			result.Carried = append(result.Carried, "All requests to providers stay stopped.")
		}
		return err
	})
	return result, err
}

// stopEgress stops all requests to providers, and reports whether they were allowed before.
func stopEgress(db *store.DB, stateDir string) (changed bool, err error) {
	providers, err := provider.Open(db, stateDir)
	if err != nil || providers.Stopped() {
		return false, err
	}
	err = setting.Apply(db, access.RestoreActor, func(change *setting.Change) error {
		change.Log("egress.stop", "all providers", "")
		return providers.SetStopped(change, setting.Any, true)
	})
	return err == nil, err
}
