package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"launchpad/internal/admin"
	"launchpad/internal/provider"
	"launchpad/internal/store"
	"launchpad/internal/store/audit"
	"launchpad/internal/store/backup"
)

func (r *remote) restore(cmd *cobra.Command, args []string) error {
	// The sources are opened before root is given up, since only root may be able to read them.
	var sources []*os.File
	for _, path := range args {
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
		fmt.Fprintln(out, "Usage and changes since the backup are undone.")
		printRevocations(out, file.Revocations)
		if _, err := os.Stat(filepath.Join(cfg.StateDir, provider.KeyFile)); err != nil {
			fmt.Fprintf(out, "There is no %s here. If the backup has providers or models with keys, restore the archive of keys too, or enter those keys again.\n", provider.KeyFile)
		}
		err = errors.Join(err, auditRestore(cfg.StateDir, args[0]))
	}
	return whileStopped(err)
}

func printRevocations(out io.Writer, revocations *backup.Revocations) {
	if len(revocations.Carried) > 0 {
		fmt.Fprintln(out, "Access that was taken away since is not given back:")
	} else if revocations.Unread == nil {
		fmt.Fprintln(out, "The replaced store had no revocations to carry over.")
	}
	for _, sentence := range revocations.Carried {
		fmt.Fprintln(out, " ", sentence)
	}
	if revocations.Unread != nil {
		fmt.Fprintf(out, "Revocations could not be read from the replaced store, or not all of them: %v.\n", revocations.Unread)
		fmt.Fprintln(out, "  Revoke again any key, token, client or administrator that lost access since the backup.")
	}
}

func auditRestore(stateDir, source string) error {
	db, err := store.Open(stateDir)
	if err != nil {
		return err
	}
	defer db.Close()
	event := audit.Event{Actor: admin.CommandLine().Name(), Action: "backup.restore", Target: filepath.Base(source)}
	return store.Update(db, func(tx *store.Tx) error { return audit.Append(tx, event) })
}
