package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"launchpad/internal/admin"
	"launchpad/internal/admin/manifest"
)

func newExport() *cobra.Command {
	cmd, r := newRemote("export", "Write the box's settings to standard output, as YAML without secrets")
	cmd.Args = cobra.NoArgs
	cmd.Example = "  launchpad export > settings.yaml"
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if r.json {
			return show[struct{}](cmd, r, "GET /settings", nil, nil)
		}
		return r.copyFile(cmd, "/settings.yaml")
	}
	return cmd
}

// copyFile writes a file that the daemon serves to standard output.
func (r *remote) copyFile(cmd *cobra.Command, path string) error {
	client, err := r.client()
	if err != nil {
		return err
	}
	file, err := client.Open(cmd.Context(), http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(cmd.OutOrStdout(), file)
	return err
}

func newApply() *cobra.Command {
	cmd, r := newRemote("apply FILE", "Put a file of settings in force, all or nothing")
	cmd.Long = cmd.Short + `. FILE is as "launchpad export" writes it, or - for standard input.
A secret is written ${NAME} for a variable of this command, or ${file:PATH}. A variable that is not set keeps the stored secret.`
	cmd.Args = cobra.ExactArgs(1)
	var options admin.ApplyOptions
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "show the difference, and change nothing")
	cmd.Flags().BoolVar(&options.Prune, "prune", false, "also remove the entries that the file's sections do not list")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := readSettings(cmd, args[0])
		if err != nil {
			return err
		}
		query := url.Values{"dry_run": {strconv.FormatBool(options.DryRun)}, "prune": {strconv.FormatBool(options.Prune)}}
		return show(cmd, r, "POST /settings/apply?"+query.Encode(), file, printApplied)
	}
	return cmd
}

// readSettings returns a file of settings with its secrets filled in.
func readSettings(cmd *cobra.Command, path string) (io.Reader, error) {
	source := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	data, err := io.ReadAll(io.LimitReader(source, manifest.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	settings, err := manifest.Read(data)
	if err == nil {
		err = settings.FillSecrets(filepath.Dir(path))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var filled bytes.Buffer
	return &filled, settings.Write(&filled)
}

func printApplied(w io.Writer, applied admin.Applied) {
	for _, change := range applied.Changes {
		fmt.Fprintf(w, "%s\t%s\t%s\n", change.Action, change.Target, oneLine.Replace(change.Detail))
	}
	fmt.Fprintln(w, applied.Summary())
	for _, note := range applied.Notes {
		fmt.Fprintln(w, note)
	}
}
