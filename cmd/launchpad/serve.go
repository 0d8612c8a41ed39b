package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"launchpad/gpu"
	"launchpad/internal/app"
	"launchpad/internal/app/certs"
	"launchpad/internal/app/config"
)

func newServe() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the daemon",
		Long:  "Run the daemon. With no config file it finds or installs an engine, and serves a small model.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := loadConfig(path)
			if err == nil {
				err = becomeOwner(cfg)
			}
			if err != nil {
				return err
			}
			return app.Run(cfg, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	configFlag(cmd, &path)
	return cmd
}

func newConfig() *cobra.Command {
	cmd := &cobra.Command{Use: "config", Short: "Work with a config file"}
	var path string
	check := verb(cmd, "check [FILE]", "Check a config file without starting anything", cobra.MaximumNArgs(1), func(cmd *cobra.Command, args []string) error {
		cfg, err := config.Load(cmp.Or(append(args, path)[0], installedConfig))
		if err == nil && cfg.TLS.CertFile != "" {
			_, err = certs.Load(cfg.TLS.CertFile, cfg.TLS.KeyFile)
		}
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "OK: listens on %s, models: %d\n", cfg.Listen, len(cfg.Models))
		}
		return err
	})
	check.Flags().StringVar(&path, "config", "", "the `FILE` to check (default "+installedConfig+")")
	verb(cmd, "init FILE", "Write a first config file, with any rates that LAUNCHPAD_PRICING_HOSTED_DEFAULTS_* give", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return writeNew(cmd, args[0], func(w io.Writer) error {
			text, err := config.Example()
			if err == nil {
				_, err = io.WriteString(w, text)
			}
			return err
		})
	})
	return cmd
}

// newGPUSampler is the child process in which the daemon calls NVML.
func newGPUSampler() *cobra.Command {
	return &cobra.Command{
		Use:    gpu.SamplerCommand,
		Hidden: true,
		RunE:   func(cmd *cobra.Command, _ []string) error { return gpu.RunSampler(cmd.Context(), cmd.OutOrStdout()) },
	}
}
