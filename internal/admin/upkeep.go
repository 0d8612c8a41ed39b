package admin

import (
	"context"
	"errors"
	"time"
)

const upkeepInterval = time.Minute

// KeepLedger expires old rows and keys' limits, and prices the rows that wait, until ctx ends.
// A row can start to wait just after its price was set, and a new build can bring one.
func KeepLedger(ctx context.Context, s *Service) {
	for tick := time.Tick(upkeepInterval); ; {
		if err := s.dropLimitsOfEndedKeys(Principal{name: "Launchpad"}, s.enforcer.Owners()...); err != nil {
			s.log.Error("the limits of expired keys were not removed, which will be tried again", "error", err)
		}
		if err := errors.Join(s.reconcile(ctx), s.ledger.Expire(ctx, s.now())); err != nil {
			s.log.Error("the ledger's upkeep failed, and will be tried again", "error", err)
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

// reconcile prices the rows that waited for a price that is now known, and counts them against the limits.
func (s *Service) reconcile(ctx context.Context) error {
	priced, err := s.ledger.Reconcile(ctx, s.book.Price)
	if priced > 0 {
		return errors.Join(err, s.enforcer.Recount(s.now()))
	}
	return err
}
