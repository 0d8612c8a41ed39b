package app

import (
	"context"

	"launchpad/engine"
	"launchpad/internal/energy"
)

// openEnergy starts recording what the GPUs draw, and for which models.
func (a *App) openEnergy() (err error) {
	if a.energy, err = energy.Open(a.db, a.ledger, a.log); err != nil {
		return err
	}
	a.background(func(ctx context.Context) {
		a.energy.Run(ctx, a.gpus.Readings(), func() (models []engine.Status) {
			for _, model := range a.fleet.Models() {
				models = append(models, model.Status())
			}
			return models
		})
	})
	return nil
}
