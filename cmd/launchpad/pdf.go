package main

import (
	"github.com/spf13/cobra"

	"launchpad/internal/gateway/stage/media/pdftext"
)

// newPDFReader is the child process in which the daemon reads a PDF.
func newPDFReader() *cobra.Command {
	return &cobra.Command{
		Use:    pdftext.ChildCommand + " CACHE_DIR",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return pdftext.RunChild(cmd.InOrStdin(), cmd.OutOrStdout(), args[0])
		},
	}
}
