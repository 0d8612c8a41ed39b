package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"launchpad/gpu"
	"launchpad/internal/admin"
	"launchpad/internal/app"
	"launchpad/internal/app/handover"
)

func newServe() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the daemon",
		Long:  "Run the daemon. With no config file it finds or installs an engine, and serves a small model.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			predecessor, err := handover.Inherit()
			if err != nil {
				return err
			}
			err = serve(cmd, path, predecessor)
			predecessor.Fail(err)
			return err
		},
	}
	configFlag(cmd, &path)
	return cmd
}

func serve(cmd *cobra.Command, configPath string, predecessor *handover.Predecessor) error {
	cfg, err := loadConfig(configPath)
	if err != nil {
		return err
	}
	if err := becomeOwner(cfg); err != nil {
		return err
	}
	return app.Run(cfg, predecessor, cmd.OutOrStdout(), cmd.ErrOrStderr())
}

func newUpgrade() *cobra.Command {
	cmd, r := newRemote("upgrade", "Hand the running service to the installed binary")
	cmd.Long = "Hand the running service to the binary that is now at the daemon's path, which reads the whole config again.\n" +
		"No request fails and no model is loaded again. If that binary cannot serve, nothing changes."
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "POST /upgrade", nil, func(w io.Writer, now admin.Upgraded) {
			fmt.Fprintf(w, "Launchpad %s serves now, as process %d.\n", now.Version, now.PID)
		})
	}
	return cmd
}

// newKeeper is the child process that kills the engines of a daemon that crashed and did not return.
func newKeeper() *cobra.Command {
	return &cobra.Command{
		Use:    app.KeeperCommand + " STATE_DIR",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE:   func(cmd *cobra.Command, args []string) error { return app.Keep(args[0], cmd.InOrStdin()) },
	}
}

// newGPUSampler is the child process in which the daemon calls NVML.
func newGPUSampler() *cobra.Command {
	return &cobra.Command{
		Use:    gpu.SamplerCommand,
		Hidden: true,
		RunE:   func(cmd *cobra.Command, _ []string) error { return gpu.RunSampler(cmd.Context(), cmd.OutOrStdout()) },
	}
}
