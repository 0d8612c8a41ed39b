package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"launchpad/internal/app/certs"
	"launchpad/internal/app/config"
)

const installedConfig = "/etc/launchpad/launchpad.yaml"

func newConfig() *cobra.Command {
	group := &cobra.Command{Use: "config", Short: "Work with a config file"}
	var path string
	check := verb(group, "check [FILE]", "Check a config file without starting anything", cobra.MaximumNArgs(1), func(cmd *cobra.Command, args []string) error {
		return checkConfig(cmd.OutOrStdout(), cmp.Or(optionalArg(args, 0), path, installedConfig))
	})
	check.Flags().StringVar(&path, "config", "", "the `FILE` to check (default "+installedConfig+")")
	verb(group, "init FILE", "Write a first config file, with any rates that LAUNCHPAD_PRICING_HOSTED_DEFAULTS_* give", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return writeNew(cmd, args[0], writeExampleConfig)
	})
	return group
}

func checkConfig(out io.Writer, path string) error {
	cfg, err := config.Load(path)
	if err != nil {
		return err
	}
	if cfg.TLS.CertFile != "" {
		if _, err := certs.Load(cfg.TLS.CertFile, cfg.TLS.KeyFile); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "OK: listens on %s, models: %d\n", cfg.Listen, len(cfg.Models))
	// This command seldom has the daemon's environment, so a variable that it lacks is no failure.
	if _, err := cfg.ExpandedModels(); err != nil {
		fmt.Fprintf(out, "With this shell's environment the daemon would not start: %v\n", err)
	}
	return nil
}

func writeExampleConfig(w io.Writer) error {
	text, err := config.Example()
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, text)
	return err
}

func configFlag(cmd *cobra.Command, path *string) {
	cmd.PersistentFlags().StringVar(path, "config", "", "the daemon's config `FILE` (default "+installedConfig+", if there is one and LAUNCHPAD_STATE_DIR is not set)")
}

// loadConfig reads the config of the daemon on this box.
func loadConfig(path string) (*config.Config, error) {
	if path == "" && os.Getenv("LAUNCHPAD_STATE_DIR") == "" {
		if _, err := os.Stat(installedConfig); err == nil {
			path = installedConfig
		}
	}
	cfg, err := config.Load(path)
	if errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%w; use sudo", err)
	}
	return cfg, err
}
