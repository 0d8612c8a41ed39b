package app

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"launchpad/engine/deploy"
	"launchpad/internal/app/config"
)

func (a *App) openRegistry() (err error) {
	a.registry, err = deploy.Open(deploy.Deps{
		Log: a.log, DB: a.db, Vault: a.providers, Fleet: a.fleet, StateDir: a.config.StateDir,
		HasGPU: func() bool { return len(a.gpus.Snapshot().Devices) > 0 }, SetDefault: a.router.SetDefault,
	})
	if err != nil {
		return err
	}
	a.onClose(a.registry.Close)
	return nil
}

// apply puts the settings that can change into force.
func (a *App) apply(cfg *config.Config) error {
	models, err := cfg.ExpandedModels()
	if err != nil {
		return err
	}
	if err := a.registry.Declare(models, cfg.DefaultModel); err != nil {
		return err
	}
	a.book.SetHostedDefaults(cfg.HostedRates)
	a.cache.Declare(cfg.Cache)
	return nil
}

// Reload reads the config again. If it cannot be used, nothing changes.
func (a *App) Reload() {
	a.reloading.Lock()
	defer a.reloading.Unlock()
	if a.door.HasHandedOver() {
		return // The next daemon has only just read it.
	}
	cfg, err := a.loadAndApply()
	if err != nil {
		a.log.Error("the config was not reloaded", "error", err)
		return
	}
	a.log.Info("config reloaded", "file", cmp.Or(cfg.Path, "none"))
	if keys := a.config.NeedsRestart(cfg); len(keys) > 0 {
		a.log.Warn("some changes take effect only with launchpad upgrade, or at the next start", "keys", strings.Join(keys, ","))
	}
}

func (a *App) loadAndApply() (*config.Config, error) {
	// A file is empty for a moment while an editor saves it, and applying that would remove every model.
	if info, err := os.Stat(a.config.Path); err == nil && info.Size() == 0 {
		return nil, fmt.Errorf("%s is empty", a.config.Path)
	}
	cfg, err := config.Load(a.config.Path)
	if err != nil {
		return nil, err
	}
	return cfg, a.apply(cfg)
}
