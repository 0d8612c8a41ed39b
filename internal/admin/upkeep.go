package admin

import (
	"context"
	"errors"
	"time"
)

const upkeepInterval = time.Minute

// KeepLedger expires old rows, and prices those that wait, until ctx ends. A
// row can start to wait just after its price was set, and a new build can bring one.
func (s *Service) KeepLedger(ctx context.Context) {
	for tick := time.Tick(upkeepInterval); ; {
		if err := errors.Join(s.Reconcile(ctx), s.Ledger.Expire(ctx, s.Now())); err != nil {
			s.Log.Error("the ledger's upkeep failed, and will be tried again", "error", err)
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}
