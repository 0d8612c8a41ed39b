package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"launchpad/internal/app/config"
	"launchpad/internal/base/account"
	"launchpad/internal/cli/control"
	"launchpad/internal/store"
)

// local reads the config, for a command that works on the box's own files.
func (r *remote) local() (*config.Config, error) {
	if r.address() != "" {
		return nil, errors.New("this command works only on the box itself; leave out --url, and unset " + urlVariable)
	}
	return loadConfig(r.config)
}

// asOwner reads the config and becomes the state directory's owner, for a command that writes there.
func (r *remote) asOwner() (*config.Config, error) {
	cfg, err := r.local()
	if err != nil {
		return nil, err
	}
	return cfg, becomeOwner(cfg)
}

// becomeOwner keeps sudo from leaving files that the service cannot use.
func becomeOwner(cfg *config.Config) error {
	if cfg.Path == installedConfig {
		if err := account.Create(cfg.StateDir); err != nil {
			return err
		}
	}
	return account.Become(cfg.StateDir)
}

// readStore opens the store of a daemon that is stopped.
func (r *remote) readStore() (*config.Config, *store.DB, error) {
	cfg, err := r.local()
	if err != nil {
		return nil, nil, err
	}
	db, err := store.Read(cfg.StateDir)
	return cfg, db, err
}

// showOr works like show. If the daemon on this box is stopped, it takes the answer from offline.
func showOr[T any](cmd *cobra.Command, r *remote, pattern string, offline func() (T, error), print func(io.Writer, T)) error {
	err := show(cmd, r, pattern, nil, print)
	if !errors.Is(err, control.ErrNoDaemon) {
		return err
	}
	if _, err := r.asOwner(); err != nil {
		return err
	}
	answer, err := offline()
	if err != nil {
		return err
	}
	return presentValue(cmd, r, answer, print)
}
