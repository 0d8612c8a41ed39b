package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"launchpad/internal/cli/control"
	"launchpad/internal/store"
	"launchpad/internal/store/backup"
	"launchpad/web/ui"
)

func newBackup() *cobra.Command {
	group, r := newRemote("backup", "Back the store up, and restore it")
	group.SuggestFor = []string{"restore"}
	verb(group, "create [FILE]", "Add a backup to the backup directory, or write one to FILE (- for standard output)", cobra.MaximumNArgs(1), r.createBackup)
	verb(group, "list", "List the backups, newest first", cobra.NoArgs, r.listBackups)
	verb(group, "download NAME FILE", "Copy a listed backup from the daemon to FILE (- for standard output)", cobra.ExactArgs(2), r.downloadBackup)
	verb(group, "keys FILE", "Write providers.key and the CA, which backups leave out, to FILE", cobra.ExactArgs(1), r.backUpKeys)
	verb(group, "restore FILE [KEYS]", "Put a backup, or the keys, or both in place while the daemon is stopped", cobra.RangeArgs(1, 2), r.restore)
	return group
}

const keysLeftOut = "A backup leaves out providers.key and the CA. Save those with: launchpad backup keys FILE"

func (r *remote) downloadBackup(cmd *cobra.Command, args []string) error {
	client, err := r.client()
	if err != nil {
		return err
	}
	body, err := client.Open(cmd.Context(), http.MethodPost, at("/backups/%s/download", filepath.Base(args[0])), nil)
	if err != nil {
		return err
	}
	defer body.Close()
	cmd.PrintErrln(keysLeftOut)
	return writeNew(cmd, args[1], func(w io.Writer) error {
		_, err := io.Copy(w, body)
		return err
	})
}

func (r *remote) createBackup(cmd *cobra.Command, args []string) error {
	if !r.json {
		defer cmd.PrintErrln(keysLeftOut)
	}
	if len(args) > 0 {
		return writeNew(cmd, args[0], func(w io.Writer) error { return r.download(cmd, w) })
	}
	withoutDaemon := func() (backup.File, error) {
		cfg, db, err := r.readStore()
		if err != nil {
			return backup.File{}, err
		}
		defer db.Close()
		return backup.NewManager(db, cfg.Backups).CreateManual(cmd.Context(), time.Now())
	}
	printPath := func(w io.Writer, made backup.File) { fmt.Fprintln(w, made.Path) }
	return showOr(cmd, r, "POST /backups", withoutDaemon, printPath)
}

func (r *remote) listBackups(cmd *cobra.Command, _ []string) error {
	withoutDaemon := func() (backup.Status, error) {
		cfg, err := r.local()
		if err != nil {
			return backup.Status{}, err
		}
		return cfg.Backups.Status(), nil
	}
	return showOr(cmd, r, "GET /backups", withoutDaemon, printBackups)
}

func (r *remote) backUpKeys(cmd *cobra.Command, args []string) error {
	return writeNew(cmd, args[0], func(w io.Writer) error {
		cfg, err := r.local()
		if err != nil {
			return err
		}
		names, err := backup.WriteKeys(w, cfg.StateDir)
		if err != nil {
			return err
		}
		cmd.PrintErrf("Saved %s. Keep this file apart from the backups.\n", strings.Join(names, ", "))
		return nil
	})
}

func printBackups(w io.Writer, status backup.Status) {
	fmt.Fprintln(w, "TIME\tSIZE\tKIND\tFILE")
	for _, file := range status.Files {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", localTime(file.Time), ui.Bytes(file.Bytes), file.Kind(), file.Path)
	}
	if status.Error != "" {
		fmt.Fprintln(w, ui.Sentence(status.Error))
	}
}

// download writes a new backup to w, from the daemon or else from its store.
func (r *remote) download(cmd *cobra.Command, w io.Writer) error {
	client, err := r.client()
	if err != nil {
		return err
	}
	body, err := client.Open(cmd.Context(), http.MethodPost, "/backups/download", nil)
	if errors.Is(err, control.ErrNoDaemon) {
		_, db, err := r.readStore()
		if err != nil {
			return err
		}
		defer db.Close()
		return backup.Write(cmd.Context(), w, db)
	}
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(w, body)
	return err
}

// writeNew fills a new file that only its owner can read, or standard output for "-".
func writeNew(cmd *cobra.Command, path string, fill func(io.Writer) error) error {
	if path == "-" {
		return fill(cmd.OutOrStdout())
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and is left as it is; name a new file", path)
	}
	if err != nil {
		return err
	}
	if err := errors.Join(fill(file), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s.\n", path)
	return nil
}

// whileStopped words the refusal of a command that needs the store to itself.
func whileStopped(err error) error {
	if errors.Is(err, store.ErrInUse) {
		return errors.New("the daemon is running; stop it first (systemctl stop launchpad)")
	}
	return err
}
