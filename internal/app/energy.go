package app

import (
	"context"

	"launchpad/gpu/energy"
)

// openEnergy starts recording what the GPUs draw, and for which models.
func (a *App) openEnergy() (err error) {
	a.energy, err = energy.Open(a.db, a.ledger, a.log)
	if err != nil {
		return err
	}
	a.background(func(ctx context.Context) {
		a.energy.Run(ctx, a.gpus.Readings(), a.statuses)
	})
	return nil
}
