// Command launchpad-client is launchpad for a developer's laptop: the commands that need no daemon
// on the machine. make client builds it for macOS, Windows and Linux, under the name launchpad.
package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"launchpad/internal/cli/developer"
)

// version is set by the build.
var version = "dev"

func main() {
	root := &cobra.Command{
		Use:           "launchpad",
		Short:         "Sign in to a Launchpad box, and point coding agents at it",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(developer.NewLogin(nil), developer.NewLogout(), developer.NewConnect(nil), developer.NewUsage())
	if err := root.Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "launchpad:", err)
		os.Exit(1)
	}
}
