package quota

import (
	"errors"
	"testing"
	"time"

	"launchpad/internal/store"
)

// damageRollups leaves no sum of the ledger readable.
func (f *fixture) damageRollups() {
	f.must(f.db.Update(func(tx *store.Tx) (err error) {
		rollups := tx.Bucket([]byte("rollups"))
		c := rollups.Cursor()
		for key, _ := c.First(); key != nil; key, _ = c.Next() {
			err = errors.Join(err, rollups.Put(key, []byte{0xFF}))
		}
		return err
	}))
}

func TestALimitIsCountedFromTheRowsIfItsRollupsAreDamaged(t *testing.T) {
	f := newFixture(t, time.UTC)
	f.limit(ci, TypedLimit{Dimension: "cost", Window: "month", Amount: "1"})
	f.spend(100_000, 0)
	f.now = f.now.AddDate(0, 0, 3)
	f.spend(20_000, 0)
	f.damageRollups()
	f.now = f.now.AddDate(0, 0, 1)

	f.restart()
	f.wantStatus("0.12", "0")
	if !errors.Is(f.ledger.Damage(), store.ErrDamaged) {
		t.Errorf("the ledger's damage is %v", f.ledger.Damage())
	}

	// Once a row of the period has expired, a count from the rest would be too low.
	f.must(f.ledger.Expire(t.Context(), noon.AddDate(0, 0, 91)))
	if _, err := Open(f.db, f.ledger, f.zone, f.now); !errors.Is(err, store.ErrDamaged) {
		t.Errorf("got %v, want damage", err)
	}
}
