package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"launchpad/internal/access"
)

func newAdmin() *cobra.Command {
	cmd, r := newRemote("admin", "Manage the console's administrators")
	cmd.AddCommand(&cobra.Command{
		Use:   "reset-password [NAME]",
		Short: "Print a one-time link that sets an administrator's password",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := cmp.Or(optionalArg(args, 0), access.FirstAdmin)
			return show(cmd, r, at("POST /administrators/%s/password-link", name), nil, func(w io.Writer, link struct{ URL string }) {
				fmt.Fprintln(w, link.URL)
			})
		},
	})
	return cmd
}
