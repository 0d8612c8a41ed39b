package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"launchpad/internal/store"
)

// migrateStore brings an older store up to date, after a backup.
func (a *App) migrateStore() error {
	var from int
	err := store.Migrate(a.db, func(format int) error {
		from = format
		if a.takeover.released.BackedUp {
			return nil
		}
		a.log.Info("backing the store up before it is upgraded", "from_format", format, "to_format", store.Format)
		return a.backUpBeforeMigration(format)
	})
	if err == nil && from != 0 {
		a.log.Info("the store was upgraded", "from_format", from, "to_format", store.Format)
	}
	return err
}

// backUpBeforeMigration makes an ordinary backup. None can be made of a damaged
// store, which may still be able to serve, so that is copied as it is.
func (a *App) backUpBeforeMigration(format int) error {
	made, err := a.backups.Create(context.Background(), time.Now())
	if err == nil {
		a.log.Info("backup made; to go back to the older Launchpad, restore it", "file", made.Path, "bytes", made.Bytes)
		return nil
	}
	damage := store.View(a.db, store.Check)
	if !errors.Is(damage, store.ErrDamaged) {
		return err
	}
	path := fmt.Sprintf("%s.damaged-format-%d", a.db.Path(), format)
	if err := store.CopyAsItIs(a.db, path); err != nil {
		return fmt.Errorf("%w, and a plain copy of it failed: %w", damage, err)
	}
	a.log.Error("the store is damaged, so a plain copy of it stands in for the backup", "copy", path, "error", damage)
	return nil
}
