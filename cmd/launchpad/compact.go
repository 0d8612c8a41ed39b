package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"launchpad/internal/store"
	"launchpad/web/ui"
)

func newCompact() *cobra.Command {
	var r remote
	var scratch string
	cmd := &cobra.Command{
		Use:   "compact",
		Short: "Give the store's free pages back to the disk, while the daemon is stopped",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := r.asOwner()
			if err != nil {
				return err
			}
			before, after, err := store.Compact(cfg.StateDir, scratch)
			if err != nil {
				return whileStopped(err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s went from %s to %s.\n", store.Path(cfg.StateDir), ui.Bytes(before), ui.Bytes(after))
			return nil
		},
	}
	configFlag(cmd, &r.config)
	cmd.Flags().StringVar(&scratch, "scratch", "", "make the copy in `DIR`, when the store's own disk has no room for it")
	return cmd
}
