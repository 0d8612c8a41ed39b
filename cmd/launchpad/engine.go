package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"launchpad/engine"
	"launchpad/engine/weights/install"
)

func newEngine() *cobra.Command {
	packages := map[string]install.Package{engine.VLLM: install.VLLM, engine.SGLang: install.SGLang, engine.LlamaCpp: install.LlamaCpp}
	var path string
	installCmd := &cobra.Command{
		Use:       "install vllm|sglang|llamacpp",
		Short:     "Install a pinned engine under the state directory, and print its path",
		ValidArgs: []string{engine.VLLM, engine.SGLang, engine.LlamaCpp},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := loadConfig(path)
			if err != nil {
				return err
			}
			if err := becomeOwner(cfg); err != nil {
				return err
			}
			program, err := packages[args[0]].Install(cmd.Context(), cfg.StateDir, cmd.ErrOrStderr())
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
