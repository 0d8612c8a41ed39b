package main

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"launchpad/internal/cli/control"
	"launchpad/internal/cli/developer"
)

const urlVariable = developer.URLVariable

// remote holds the flags of the commands that call the daemon.
type remote struct {
	config, url string
	json        bool
}

// newRemote returns a command that calls the daemon, or a group of such commands.
func newRemote(use, short string) (*cobra.Command, *remote) {
	r := &remote{}
	cmd := &cobra.Command{Use: use, Short: short}
	flags := cmd.PersistentFlags()
	configFlag(cmd, &r.config)
	flags.StringVar(&r.url, "url", "", "call the daemon at `URL`, with the token in LAUNCHPAD_ADMIN_TOKEN (default $"+urlVariable+")")
	flags.BoolVar(&r.json, "json", false, "print the admin API's answer")
	return cmd, r
}

// address is where the daemon is, or "" for this box. Either flag wins over the variable.
func (r *remote) address() string {
	if r.url == "" && r.config == "" {
		return strings.TrimSpace(os.Getenv(urlVariable))
	}
	return r.url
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
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, fmt.Errorf("%q is not an address such as https://gpu-box:8400 or http://127.0.0.1:8400", address)
	}
	token := strings.TrimSpace(os.Getenv("LAUNCHPAD_ADMIN_TOKEN"))
	if token == "" {
		return nil, fmt.Errorf("to call %s, set LAUNCHPAD_ADMIN_TOKEN to an API token from Settings > Administrators", address)
	}
	// People paste the address of either API.
	address = strings.TrimRight(address, "/")
	address = strings.TrimSuffix(address, "/api/v1")
	address = strings.TrimSuffix(address, "/v1")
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

// at fills each %s of a pattern with a name, escaped as one segment of a path.
func at(pattern string, names ...string) string {
	escaped := make([]any, len(names))
	for i, name := range names {
		escaped[i] = url.PathEscape(name)
	}
	return fmt.Sprintf(pattern, escaped...)
}
