package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"launchpad/engine/bundle"
	"launchpad/engine/driver"
	"launchpad/internal/app/starter"
)

func newBundleInstall() *cobra.Command {
	var configPath string
	cmd := &cobra.Command{
		Use:   "install FILE",
		Short: "Install a bundle's engine and weights, without the internet",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// The file is opened first, since the state directory's owner may be unable to read it.
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			machine, err := ownMachine(cmd, configPath)
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM)
			defer stop()
			report, endReport := newBundleReport(cmd.ErrOrStderr())
			manifest, err := bundle.Install(ctx, bufio.NewReaderSize(file, 1<<20), machine.StateDir, report)
			endReport()
			if err != nil {
				return fmt.Errorf("cannot install %s: %w", args[0], err)
			}
			for _, e := range manifest.Engines {
				d := driver.Named(e.Name)
				program, _ := d.Package.Installed(machine.StateDir)
				fmt.Fprintf(cmd.OutOrStdout(), "Installed %s: %s\n", d.Title, program)
				printWhatIsLeft(cmd, d, machine, program)
			}
			for _, m := range manifest.Models {
				fmt.Fprintf(cmd.OutOrStdout(), "Installed the weights of %s. To serve them: sudo launchpad model deploy coder %s\n",
					oneLine.Replace(m.Source), oneLine.Replace(shellescape.QuoteCommand([]string{m.Name, "--engine", m.Engine})))
			}
			return nil
		},
	}
	configFlag(cmd, &configPath)
	return cmd
}

// newBundleReport shows each step with a bar of its own.
func newBundleReport(w io.Writer) (report bundle.Report, end func()) {
	bar := starter.NewBar(w)
	return bundle.Report{Notes: w, Step: func(title string) func(done, total int64) {
		bar.End()
		fmt.Fprintln(w, title)
		return bar.Set
	}}, bar.End
}
