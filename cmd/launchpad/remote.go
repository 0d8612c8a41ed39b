package main

import (
	"crypto/x509"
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

	"launchpad/internal/app/config"
	"launchpad/internal/cli/control"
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
	configFlag(cmd, &r.config)
	flags.StringVar(&r.url, "url", "", "call the daemon at `URL`, with the token in LAUNCHPAD_ADMIN_TOKEN (default $"+urlVariable+")")
	flags.BoolVar(&r.json, "json", false, "print the admin API's answer")
	return cmd, r
}

func configFlag(cmd *cobra.Command, path *string) {
	cmd.PersistentFlags().StringVar(path, "config", "", "the daemon's config `FILE` (default "+installedConfig+", if there is one and LAUNCHPAD_STATE_DIR is not set)")
}

// address is where the daemon is, or "" for this box. Either flag wins over the variable.
func (r *remote) address() string {
	if r.url == "" && r.config == "" {
		return strings.TrimSpace(os.Getenv(urlVariable))
	}
	return r.url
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
	if address := r.address(); address != "" {
		return clientAt(address)
	}
	cfg, err := loadConfig(r.config)
	if err != nil {
		return nil, err
	}
	return control.Local(cfg.StateDir), nil
}

func clientAt(address string) (*control.Client, error) {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%q is not an address such as https://gpu-box:8400 or http://127.0.0.1:8400", address)
	}
	token := strings.TrimSpace(os.Getenv("LAUNCHPAD_ADMIN_TOKEN"))
	if token == "" {
		return nil, fmt.Errorf("to call %s, set LAUNCHPAD_ADMIN_TOKEN to an API token from Settings > Administrators", address)
	}
	address = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(address, "/"), "/api/v1"), "/v1")
	return control.Remote(address, token), nil
}

func withTrustAdvice(err error) error {
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		return fmt.Errorf("%w; if that is a CA of the daemon's or your own, name its certificate in SSL_CERT_FILE", err)
	}
	return err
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
