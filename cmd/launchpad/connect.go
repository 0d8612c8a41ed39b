package main

import (
	"cmp"
	"errors"
	"net"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"launchpad/internal/app/certs"
	"launchpad/internal/cli/connect"
	"launchpad/internal/cli/developer"
)

// localDaemon is the developer.LocalDaemon of the box itself.
func localDaemon(configFile string) (url, caFile string, err error) {
	cfg, err := loadConfig(configFile)
	if err != nil {
		return "", "", err
	}
	host, port, _ := net.SplitHostPort(cfg.Listen) // Loading the config checked the address.
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	scheme := "http://"
	if cfg.UsesTLS() {
		scheme = "https://"
	}
	caFile = filepath.Join(cfg.StateDir, certs.CertFile)
	if _, err := os.Stat(caFile); err != nil {
		caFile = ""
	}
	return cmp.Or(cfg.PublicURL, scheme+net.JoinHostPort(host, port)), caFile, nil
}

// withOwnUsage lets launchpad usage take a client key. Without --key it prints a
// developer's own usage only where it has no way to the admin API.
func withOwnUsage(usage *cobra.Command, r *remote) {
	target := developer.Target{Local: localDaemon}
	usage.Flags().StringVar(&target.Key, "key", "", "print the usage and limits of a client `KEY` (default, with no admin's access, $"+developer.KeyVariable+" or your sign-in)")
	usage.Flags().StringVar(&target.CAFile, "ca", "", "with a client key, trust the CA in `FILE`")
	runAsAdmin := usage.RunE
	usage.RunE = func(cmd *cobra.Command, args []string) error {
		if target.Key == "" && (!hasClientKey() || r.reachesAdminAPI()) {
			return runAsAdmin(cmd, args)
		}
		if !givesOnly(cmd, "key", "ca", "url", "config", "json") {
			return errors.New("a client key shows only its own usage of today and this month; filters and ranges need an API token in LAUNCHPAD_ADMIN_TOKEN")
		}
		target.URL = r.url
		target.ConfigFile = r.config
		return target.PrintUsage(cmd, r.json)
	}
}

func hasClientKey() bool {
	login, _ := connect.SavedLogin() // One that cannot be read has no key.
	return cmp.Or(os.Getenv(developer.KeyVariable), login.Key) != ""
}

// reachesAdminAPI reports whether there is a token for the daemon that is named, or else a state directory that this user can read.
func (r *remote) reachesAdminAPI() bool {
	if r.address() != "" {
		return os.Getenv("LAUNCHPAD_ADMIN_TOKEN") != ""
	}
	cfg, err := loadConfig(r.config)
	if err != nil {
		return false
	}
	_, err = os.ReadDir(cfg.StateDir)
	return err == nil
}

// givesOnly reports whether no flag was given but the named ones.
func givesOnly(cmd *cobra.Command, names ...string) bool {
	given := 0
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			given++
		}
	}
	return given == cmd.Flags().NFlag()
}
