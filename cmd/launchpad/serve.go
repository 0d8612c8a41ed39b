package main

import (
	"github.com/spf13/cobra"

	"launchpad/gpu"
	"launchpad/internal/app"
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
			if err != nil {
				return err
			}
			if err := becomeOwner(cfg); err != nil {
				return err
			}
			return app.Run(cfg, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	configFlag(cmd, &path)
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
