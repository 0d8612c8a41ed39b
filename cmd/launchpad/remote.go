package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"launchpad/internal/config"
	"launchpad/internal/control"
)

const (
	installedConfig = "/etc/launchpad/launchpad.yaml"
	urlVariable     = "LAUNCHPAD_URL"
)

// remote is the flags of the commands that call the daemon.
type remote struct {
	config, url string
	json        bool
}

// newRemote returns a command that calls the daemon, or a group of such commands.
func newRemote(use, short string) (*cobra.Command, *remote) {
	r, cmd := &remote{}, &cobra.Command{Use: use, Short: short}
	flags := cmd.PersistentFlags()
	flags.StringVar(&r.config, "config", "", "the daemon's config `FILE` (default "+installedConfig+", if there is one)")
	flags.StringVar(&r.url, "url", os.Getenv(urlVariable), "call the daemon at `URL`, with the token in LAUNCHPAD_ADMIN_TOKEN (default $"+urlVariable+")")
	flags.BoolVar(&r.json, "json", false, "print the admin API's answer")
	return cmd, r
}

// loadConfig reads the config of the daemon on this box.
func loadConfig(path string) (*config.Config, error) {
	if _, err := os.Stat(installedConfig); path == "" && err == nil && os.Getenv("LAUNCHPAD_STATE_DIR") == "" {
		path = installedConfig
	}
	cfg, err := config.Load(path)
	if errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%w; use sudo", err)
	}
	return cfg, err
}

func (r *remote) client() (*control.Client, error) {
	if r.url != "" {
		return control.Remote(r.url, os.Getenv("LAUNCHPAD_ADMIN_TOKEN")), nil
	}
	cfg, err := loadConfig(r.config)
	if err != nil {
		return nil, err
	}
	return control.Local(cfg.StateDir), nil
}

// call makes one request, such as "GET /clients", and decodes its answer into out.
func (r *remote) call(cmd *cobra.Command, pattern string, in, out any) error {
	client, err := r.client()
	if err != nil {
		return err
	}
	method, path, _ := strings.Cut(pattern, " ")
	return client.Call(cmd.Context(), method, path, in, out)
}

// show makes one request and prints its answer: as it came with --json, else
// through print, whose tabs separate the columns of a table.
func show[T any](cmd *cobra.Command, r *remote, pattern string, in any, print func(w io.Writer, answer T)) error {
	raw := json.RawMessage("{}")
	if err := r.call(cmd, pattern, in, &raw); err != nil {
		return err
	}
	return present(cmd, r, raw, print)
}

func present[T any](cmd *cobra.Command, r *remote, raw json.RawMessage, print func(w io.Writer, answer T)) error {
	if r.json {
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s\n", raw)
		return err
	}
	var answer T
	if err := json.Unmarshal(raw, &answer); err != nil {
		return err
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	print(table, answer)
	return table.Flush()
}

// at fills each %s of a pattern with a name, escaped as one segment of a path.
func at(pattern string, names ...string) string {
	escaped := make([]any, len(names))
	for i, name := range names {
		escaped[i] = url.PathEscape(name)
	}
	return fmt.Sprintf(pattern, escaped...)
}
