package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"launchpad/engine/driver"
)

func newEngine() *cobra.Command {
	var path string
	installCmd := &cobra.Command{
		Use:       "install " + strings.Join(driver.Installable(), "|"),
		Short:     "Install a pinned engine under the state directory, and print its path",
		ValidArgs: driver.Installable(),
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := loadConfig(path)
			if err != nil {
				return err
			}
			if err := becomeOwner(cfg); err != nil {
				return err
			}
			program, err := driver.Named(args[0]).Package.Install(cmd.Context(), cfg.StateDir, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), program)
			return nil
		},
	}
	configFlag(installCmd, &path)
	cmd := &cobra.Command{Use: "engine", Short: "Manage inference engines"}
	cmd.AddCommand(installCmd)
	return cmd
}
