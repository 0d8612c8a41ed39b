// Command launchpad turns a GPU box into a shared, metered inference service.
package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"launchpad/internal/app"
	"launchpad/internal/app/logs"
	"launchpad/internal/cli/developer"
)

func main() {
	if err := newRoot().Execute(); err != nil {
		fmt.Fprintln(os.Stderr, logs.FatalPrefix()+"launchpad:", withTrustAdvice(err))
		os.Exit(1)
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "launchpad",
		Short:         "Serve local models to coding agents, metered, priced and capped",
		Version:       app.Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(newServe(), newUpgrade(), newKeeper(), newConfig(), newGPUSampler(), newPDFReader())
	root.AddCommand(newEngine(), newBundle(), newModel(), newProvider(), newGuard(), newAlias(), newTier())
	root.AddCommand(newAdmin(), newToken(), newActivity(), newTeam(), newClient(), newKey(), newPerson())
	root.AddCommand(developer.NewLogin(localDaemon), developer.NewLogout(), developer.NewConnect(localDaemon))
	root.AddCommand(newPolicy(), newLimit(), newAlert(), newPrice(), newUsage(), newStatement(), newCapture())
	root.AddCommand(newStatus(), newCapacity(), newIncidents(), newDoctor(), newBackup(), newCompact())
	root.AddCommand(newExport(), newApply())
	root.SetFlagErrorFunc(withUsage)
	standardize(root)
	return root
}
