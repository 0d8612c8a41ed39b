package accounts

import "launchpad/meter"

// Ledger is a meter.Ledger whose writes go to the store's owner.
type Ledger struct {
	*meter.Ledger
	accounts *Accounts
}

// Ledger returns the ledger for requests.
func (a *Accounts) Ledger() Ledger { return Ledger{a.ledger, a} }

// Commit is meter.Ledger.Commit.
func (l Ledger) Commit(row *meter.Row) (err error) {
	if r := l.accounts.ownOr(func() { err = l.Ledger.Commit(row) }); r != nil {
		return r.endCall(opCommit, nil, row.Pack())
	}
	return err
}

// Begin is meter.Ledger.Begin.
func (l Ledger) Begin(row *meter.Row) (err error) {
	if r := l.accounts.ownOr(func() { err = l.Ledger.Begin(row) }); r != nil {
		return r.saveInFlight(opBegin, row)
	}
	return err
}

// Checkpoint is meter.Ledger.Checkpoint. After a handover it waits for an owner,
// so that a stream stands still rather than go on unrecorded.
func (l Ledger) Checkpoint(row *meter.Row) {
	if r := l.accounts.ownOr(func() { l.Ledger.Checkpoint(row) }); r != nil {
		_ = r.saveInFlight(opCheckpoint, row) // With no owner, the request is being ended.
	}
}

// Abandon is meter.Ledger.Abandon.
func (l Ledger) Abandon(id meter.ID) {
	if r := l.accounts.ownOr(func() { l.Ledger.Abandon(id) }); r != nil {
		_ = r.endCall(opAbandon, nil, meter.PackedRow{ID: id})
	}
}
