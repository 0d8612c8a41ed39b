package main

import (
	"errors"

	"github.com/spf13/cobra"
)

func newUsageVoid(r *remote) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "void ID... --reason TEXT",
		Short:   "Take requests' tokens and money out of every total and limit, for good",
		Example: `  launchpad usage void 18f6fc82a1af8009fdaccb93 --reason "the engine reported a wild count"`,
		Args:    cobra.MinimumNArgs(1),
	}
	reason := cmd.Flags().String("reason", "", "why they should not count; it goes on the receipt and in the audit log")
	_ = cmd.MarkFlagRequired("reason") // It fails only for a flag that does not exist.
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		var failures []error
		for _, id := range ids {
			err := show(cmd, r, at("POST /requests/%s/void", id), map[string]string{"reason": *reason}, says("Voided the request %s.", id))
			failures = append(failures, err)
		}
		return errors.Join(failures...)
	}
	return cmd
}
