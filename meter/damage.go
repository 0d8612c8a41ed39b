package meter

import (
	"errors"
	"fmt"

	"launchpad/internal/store"
)

// errDamaged means that a row or a sum cannot be decoded, though its page could be read.
var errDamaged = fmt.Errorf("%w (a record cannot be read)", store.ErrDamaged)

// Damage returns the first damage that the ledger has met in the store since it
// was opened, or nil. The ledger goes on working wherever it does not need the
// damaged part. Err says whether it can still be written.
func (l *Ledger) Damage() error {
	if first := l.damage.Load(); first != nil {
		return *first
	}
	return nil
}

// noteDamage records err for Damage if it is damage, and returns it either way.
func (l *Ledger) noteDamage(err error) error {
	if !errors.Is(err, store.ErrDamaged) {
		return err
	}
	if l.damage.CompareAndSwap(nil, new(err)) {
		l.log.Error("the store is damaged, and some of the ledger cannot be read; "+store.DamageAdvice, "file", l.db.Path(), "error", err)
	}
	return err
}

// view is the ledger's only way to read the store.
func (l *Ledger) view(read func(*store.Tx) error) error {
	return l.noteDamage(store.View(l.db, read))
}

// transact is the ledger's only way to write the store. See update for changes to rows.
func (l *Ledger) transact(write func(*store.Tx) error) error {
	return l.noteDamage(store.Update(l.db, write))
}
