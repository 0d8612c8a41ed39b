// Package accounts is the ledger and the limits as a request in flight uses them.
//
// Until a handover they are this daemon's own. Afterwards the store belongs to
// another daemon, and each row and each hold goes to that one over a link. So the
// store always has one writer, and one enforcer counts the holds of both daemons.
//
//	ledger.go, enforcer.go  choose between the two ways, for each call.
//	remote.go               is the old daemon's side of the link.
//	guest.go                is the new daemon's side.
package accounts

import (
	"context"
	"sync"

	"launchpad/internal/gateway/link"
	"launchpad/meter"
	"launchpad/quota"
)

// Accounts switches a daemon's requests from its own ledger and enforcer to another daemon's.
type Accounts struct {
	ledger   *meter.Ledger
	enforcer *quota.Enforcer

	// gate is read-held for each call on our own ledger or enforcer, and write-held during a pause.
	gate sync.RWMutex
	// unpaused ends when a pause begins, so that requests that wait for a hold let go of the gate.
	unpaused context.Context
	endWaits context.CancelFunc
	// remote is nil until the handover.
	remote *remote
	// paused is what will become remote if the pause ends in a handover.
	paused *remote
}

// New returns accounts that use the daemon's own ledger and enforcer.
func New(ledger *meter.Ledger, enforcer *quota.Enforcer) *Accounts {
	a := &Accounts{ledger: ledger, enforcer: enforcer}
	a.unpaused, a.endWaits = context.WithCancel(context.Background())
	return a
}

// ownOr calls own and returns nil, unless the daemon has handed over. It waits out a pause.
func (a *Accounts) ownOr(own func()) *remote {
	a.gate.RLock()
	defer a.gate.RUnlock()
	if a.remote == nil {
		own()
	}
	return a.remote
}

// Owner returns the link to the store's owner, or nil if that is this daemon. It waits out a pause.
func (a *Accounts) Owner() *link.Owner {
	if r := a.ownOr(func() {}); r != nil {
		return r.owner
	}
	return nil
}

// Pause stops every change that a request makes to the ledger and the holds, until Resume or Leave.
func (a *Accounts) Pause() {
	a.endWaits()
	a.gate.Lock()
}

// Track returns a function that describes what is in flight, during this pause and ever after. Guests must be dismissed first.
func (a *Accounts) Track() (state func() State) {
	a.paused = newRemote(a.enforcer.Holds(), a.ledger.InFlight())
	return a.paused.state
}

// Resume ends a pause after a handover that failed.
func (a *Accounts) Resume() {
	a.unpaused, a.endWaits = context.WithCancel(context.Background())
	a.gate.Unlock()
}

// Leave ends a pause, and sends every later call to the store's owner.
func (a *Accounts) Leave(owner *link.Owner) {
	a.remote = a.paused
	a.remote.owner = owner
	a.gate.Unlock()
}
