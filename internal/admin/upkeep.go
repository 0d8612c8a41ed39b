package admin

import (
	"context"
	"errors"
	"time"
)

const upkeepInterval = time.Minute

// KeepLedger expires old rows, and prices those that wait, until ctx ends. A
// row can start to wait just after its price was set, and a new build can bring one.
func KeepLedger(ctx context.Context, s *Service) {
	for tick := time.Tick(upkeepInterval); ; {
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
