package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/provider"
	"launchpad/internal/store"
	"launchpad/internal/store/backup"
	"launchpad/web/ui"
)

func (r *remote) restore(cmd *cobra.Command, args []string) error {
	var sources []*os.File
	for _, path := range args { // before root is given up, as only root may be able to read them
		if path == "-" {
			sources = append(sources, os.Stdin)
			continue
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		sources = append(sources, file)
	}
	cfg, err := r.asOwner()
	if err != nil {
		return err
	}
	restored, err := backup.Restore(cfg.StateDir, time.Now(), sources...)
	out := cmd.OutOrStdout()
	for _, file := range restored {
		fmt.Fprintf(out, "Restored %s.\n", file.Path)
		if file.Was != "" {
			fmt.Fprintf(out, "  The one before it is now %s.\n", file.Was)
		}
		if file.Path != store.Path(cfg.StateDir) {
			continue
		}
		fmt.Fprintln(out, "Usage and changes since the backup are undone: revoke again any key or token that was revoked since.")
		if _, err := os.Stat(filepath.Join(cfg.StateDir, provider.KeyFile)); err != nil {
			fmt.Fprintf(out, "There is no %s here. If the backup has providers or models with keys, restore the archive of keys too, or enter those keys again.\n", provider.KeyFile)
		}
		err = errors.Join(err, auditRestore(cfg.StateDir, args[0]))
	}
	return whileStopped(err)
}

func auditRestore(stateDir, source string) error {
	db, err := store.Open(stateDir)
	if err != nil {
		return err
	}
	defer db.Close()
	directory, err := access.Open(db)
	if err != nil {
		return err
	}
	return errors.Join(directory.Record(access.Event{Actor: admin.CommandLine().Name(), Action: "backup.restore", Target: filepath.Base(source)}), directory.Close())
}

func newCompact() *cobra.Command {
	var r remote
	var scratch string
	cmd := &cobra.Command{
		Use:   "compact",
		Short: "Give the store's free pages back to the disk, while the daemon is stopped",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := r.asOwner()
			if err != nil {
				return err
			}
			before, after, err := store.Compact(cfg.StateDir, scratch)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "%s went from %s to %s.\n", store.Path(cfg.StateDir), ui.Bytes(before), ui.Bytes(after))
			}
			return whileStopped(err)
		},
	}
	configFlag(cmd, &r.config)
	cmd.Flags().StringVar(&scratch, "scratch", "", "make the copy in `DIR`, when the store's own disk has no room for it")
	return cmd
}
