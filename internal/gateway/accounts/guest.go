package accounts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"launchpad/meter"
	"launchpad/quota"
)

// Guest is a draining daemon's part in our own ledger and enforcer.
type Guest struct {
	ledger   *meter.Ledger
	enforcer *quota.Enforcer

	mu       sync.Mutex
	holds    map[uint64]*quota.Hold
	inFlight map[meter.ID]bool
}

// Admit counts what a draining daemon has in flight.
func (a *Accounts) Admit(state State) (*Guest, error) {
	g := &Guest{ledger: a.ledger, enforcer: a.enforcer, holds: map[uint64]*quota.Hold{}, inFlight: map[meter.ID]bool{}}
	for number, held := range state.Holds {
		hold, err := a.enforcer.Adopt(held, time.Now())
		if err != nil {
			g.Dismiss()
			return nil, err
		}
		g.holds[number] = hold
	}
	for _, id := range state.InFlight {
		g.inFlight[id] = true
	}
	a.ledger.AdoptInFlight(state.InFlight)
	return g, nil
}

// Dismiss forgets the daemon's holds and calls, which the next owner will count. No Handle may be running.
func (g *Guest) Dismiss() {
	g.ledger.DisownInFlight(slices.Collect(maps.Keys(g.inFlight)))
	for _, hold := range g.holds {
		g.enforcer.Release(hold, time.Now())
	}
}

// SettleLeftovers bills what a daemon that has gone still had in flight. Call it before Dismiss.
func (g *Guest) SettleLeftovers() error {
	if len(g.inFlight) == 0 && len(g.holds) == 0 {
		return nil
	}
	if err := g.ledger.SettleInFlight(slices.Collect(maps.Keys(g.inFlight))); err != nil {
		return err
	}
	return g.enforcer.Recount(time.Now())
}

// Handle does one of the daemon's operations.
func (g *Guest) Handle(ctx context.Context, operation string, data json.RawMessage) (any, error) {
	var arg argument
	if err := json.Unmarshal(data, &arg); err != nil {
		return nil, err
	}
	var row *meter.Row
	if len(arg.Row.Data) > 0 {
		var err error
		if row, err = arg.Row.Unpack(); err != nil {
			return nil, err
		}
	}
	switch operation {
	case opBegin:
		g.setInFlight(row.ID, true)
		return nil, g.ledger.Begin(row)
	case opCheckpoint:
		g.setInFlight(row.ID, true)
		g.ledger.Checkpoint(row)
		return nil, nil
	case opAbandon:
		g.setInFlight(arg.Row.ID, false)
		g.ledger.Abandon(arg.Row.ID)
		return nil, nil
	case opCommit:
		g.setInFlight(row.ID, false)
		return nil, g.ledger.Commit(row)
	case opHold:
		return g.hold(ctx, arg)
	}
	return g.changeHold(operation, arg.Hold, row)
}

func (g *Guest) setInFlight(id meter.ID, inFlight bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if inFlight {
		g.inFlight[id] = true
	} else {
		delete(g.inFlight, id)
	}
}

func (g *Guest) hold(ctx context.Context, arg argument) (result, error) {
	var hold *quota.Hold
	var err error
	if arg.WaitUntil.IsZero() {
		hold, err = g.enforcer.Hold(*arg.Claim, time.Now())
	} else {
		waiting, cancel := context.WithDeadline(ctx, arg.WaitUntil)
		defer cancel()
		hold, err = g.enforcer.Await(waiting, *arg.Claim, time.Now)
	}
	refused, isRefusal := errors.AsType[*quota.Refusal](err)
	switch {
	case isRefusal:
		return result{Refusal: &refusal{refused.Error(), refused.RetryAfter, refused.ResetsAt}}, nil
	case errors.Is(err, quota.ErrCountPrompt):
		return result{CountPrompt: true}, nil
	case errors.Is(err, quota.ErrContended):
		return result{Contended: true}, nil
	case err != nil:
		return result{}, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.holds[arg.Hold] = hold
	return result{Hold: new(g.enforcer.StateOf(hold))}, nil
}

// changeHold does an operation on a hold that the daemon has.
func (g *Guest) changeHold(operation string, number uint64, row *meter.Row) (result, error) {
	g.mu.Lock()
	hold := g.holds[number]
	if operation == opSettle || operation == opRelease {
		delete(g.holds, number)
	}
	g.mu.Unlock()
	if hold == nil {
		return result{}, fmt.Errorf("%s: there is no hold %d", operation, number)
	}
	now := time.Now()
	switch operation {
	case opSettle:
		return result{}, g.settle(hold, row)
	case opRelease:
		g.enforcer.Release(hold, now)
		return result{}, nil
	case opExtend:
		if !g.enforcer.Extend(hold, row, now) {
			return result{}, nil
		}
	case opTrim:
		g.enforcer.Trim(hold, row, now)
	case opReleaseConcurrency:
		g.enforcer.ReleaseConcurrency(hold)
	default:
		return result{}, fmt.Errorf("there is no operation %q", operation)
	}
	return result{Hold: new(g.enforcer.StateOf(hold))}, nil
}

// settle allows for an earlier owner that committed the row, and went before it could say so. The limits count that row already.
func (g *Guest) settle(hold *quota.Hold, row *meter.Row) error {
	g.setInFlight(row.ID, false)
	if settled, _ := g.ledger.HasSettled(row.ID); settled { // If the ledger cannot be read, the commit will say so.
		g.enforcer.Release(hold, time.Now())
		g.ledger.Abandon(row.ID)
		return nil
	}
	return g.enforcer.Settle(hold, row, time.Now())
}
