package accounts

import (
	"context"
	"time"

	"launchpad/meter"
	"launchpad/quota"
)

// Enforcer is a quota.Enforcer whose holds are counted by the store's owner.
// What it only reports, as for an answer's headers, is as it was at the handover.
type Enforcer struct {
	*quota.Enforcer
	accounts *Accounts
}

// Enforcer returns the enforcer for requests.
func (a *Accounts) Enforcer() Enforcer { return Enforcer{a.enforcer, a} }

// Check is quota.Enforcer.Check. After a handover it leaves the decision to Hold.
func (e Enforcer) Check(claim quota.Claim, now time.Time) (err error) {
	e.accounts.ownOr(func() { err = e.Enforcer.Check(claim, now) })
	return err
}

// Hold is quota.Enforcer.Hold.
func (e Enforcer) Hold(claim quota.Claim, now time.Time) (hold *quota.Hold, err error) {
	if r := e.accounts.ownOr(func() { hold, err = e.Enforcer.Hold(claim, now) }); r != nil {
		return r.hold(claim, time.Time{})
	}
	return hold, err
}

// Await is quota.Enforcer.Await. A wait that a pause breaks off begins again after it.
func (e Enforcer) Await(ctx context.Context, claim quota.Claim, now func() time.Time) (hold *quota.Hold, err error) {
	for brokenOff := true; brokenOff; {
		r := e.accounts.ownOr(func() {
			unpaused := e.accounts.unpaused
			waiting, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(unpaused, cancel)()
			hold, err = e.Enforcer.Await(waiting, claim, now)
			brokenOff = err != nil && unpaused.Err() != nil && ctx.Err() == nil
		})
		if r != nil {
			return r.await(ctx, claim)
		}
	}
	return hold, err
}

// Extend is quota.Enforcer.Extend.
func (e Enforcer) Extend(h *quota.Hold, row *meter.Row, now time.Time) (fits bool) {
	if r := e.accounts.ownOr(func() { fits = e.Enforcer.Extend(h, row, now) }); r != nil {
		return r.resize(opExtend, h, row.Pack())
	}
	return fits
}

// Trim is quota.Enforcer.Trim.
func (e Enforcer) Trim(h *quota.Hold, row *meter.Row, now time.Time) {
	if r := e.accounts.ownOr(func() { e.Enforcer.Trim(h, row, now) }); r != nil {
		r.resize(opTrim, h, row.Pack())
		h.Output = 0
	}
}

// ReleaseConcurrency is quota.Enforcer.ReleaseConcurrency.
func (e Enforcer) ReleaseConcurrency(h *quota.Hold) {
	if r := e.accounts.ownOr(func() { e.Enforcer.ReleaseConcurrency(h) }); r != nil {
		r.resize(opReleaseConcurrency, h, meter.PackedRow{})
	}
}

// Settle is quota.Enforcer.Settle.
func (e Enforcer) Settle(h *quota.Hold, row *meter.Row, now time.Time) (err error) {
	if r := e.accounts.ownOr(func() { err = e.Enforcer.Settle(h, row, now) }); r != nil {
		return r.endCall(opSettle, h, row.Pack())
	}
	return err
}

// Release is quota.Enforcer.Release.
func (e Enforcer) Release(h *quota.Hold, now time.Time) {
	if r := e.accounts.ownOr(func() { e.Enforcer.Release(h, now) }); r != nil {
		r.release(h)
	}
}
