package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// readSecret reads all of standard input, or at a terminal asks for what it names.
func readSecret(cmd *cobra.Command, name string) (string, error) {
	if in, ok := cmd.InOrStdin().(*os.File); ok && term.IsTerminal(int(in.Fd())) {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s (not shown): ", name)
		secret, err := term.ReadPassword(int(in.Fd()))
		fmt.Fprintln(cmd.ErrOrStderr())
		return string(secret), err
	}
	const maxSecretBytes = 64 << 10 // This is more than the daemon takes.
	secret, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), maxSecretBytes))
	return string(secret), err
}
