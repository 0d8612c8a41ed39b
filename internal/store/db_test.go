package store

import (
	"context"
	"errors"
	"testing"
)

func TestASuspendedStoreIsAnothersAndItsTransactionsWait(t *testing.T) {
	dir := t.TempDir()
	db := mustOpen(t, dir)
	noError(t, db.Suspend(t.Context()))
	seen := make(chan bool)
	go func() {
		_ = View(db, func(tx *Tx) error {
			seen <- tx.Bucket([]byte("theirs")) != nil
			return nil
		})
	}()
	other := mustOpen(t, dir)
	noError(t, Update(other, func(tx *Tx) error {
		_, err := tx.CreateBucket([]byte("theirs"))
		return err
	}))
	noError(t, other.Close())
	noError(t, db.Resume())
	if !<-seen {
		t.Error("the transaction did not see what the other process wrote")
	}

	noError(t, db.Suspend(t.Context()))
	db.Leave()
	if err := Update(db, stamp); !errors.Is(err, ErrHandedOver) {
		t.Errorf("after Leave: %v", err)
	}
}

func TestAStoreInUseIsNotSuspended(t *testing.T) {
	db := mustOpen(t, t.TempDir())
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	noError(t, View(db, func(*Tx) error {
		if err := db.Suspend(ended); !errors.Is(err, ErrBusy) {
			t.Errorf("got %v", err)
		}
		return nil
	}))
	noError(t, Update(db, stamp))
}
