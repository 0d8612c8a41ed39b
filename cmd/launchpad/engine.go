package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"launchpad/engine/driver"
	"launchpad/engine/weights/install"
	"launchpad/gpu"
)

func newEngine() *cobra.Command {
	var path string
	var skipChecks, skipKernels bool
	installCmd := &cobra.Command{
		Use:       "install " + strings.Join(driver.Installable(), "|"),
		Short:     "Install a pinned engine under the state directory, and print its path",
		ValidArgs: driver.Installable(),
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			machine, err := ownMachine(cmd, path)
			if err != nil {
				return err
			}
			d := driver.Named(args[0])
			notes := cmd.ErrOrStderr()
			_, isInstalled := d.Package.Installed(machine.StateDir)
			if !isInstalled && !skipChecks {
				if err := checkBeforeInstalling(cmd, d, machine); err != nil {
					return err
				}
			}
			program, err := d.Package.InstallFor(cmd.Context(), machine.HasNVIDIACard(), machine.StateDir, notes)
			if err != nil {
				return err
			}
			// The engine is whole without its kernels, and what it still lacks is listed below.
			if !skipKernels {
				if err := install.AddKernels(cmd.Context(), program, notes); err != nil {
					fmt.Fprintf(notes, "That did not work: %v\n", err)
				}
			}
			printWhatIsLeft(cmd, d, machine, program)
			fmt.Fprintln(cmd.OutOrStdout(), program)
			return cmd.Context().Err()
		},
	}
	configFlag(installCmd, &path)
	installCmd.Flags().BoolVar(&skipChecks, "skip-checks", false, "install even if the engine could not run here yet")
	installCmd.Flags().BoolVar(&skipKernels, "skip-kernels", false, "leave out the compiled kernels of vLLM or SGLang")
	cmd := &cobra.Command{Use: "engine", Short: "Manage inference engines"}
	cmd.AddCommand(installCmd)
	return cmd
}

// ownMachine reads the config and the GPUs, and becomes the state directory's owner.
func ownMachine(cmd *cobra.Command, configPath string) (install.Machine, error) {
	cfg, err := loadConfig(configPath)
	if err != nil {
		return install.Machine{}, err
	}
	gpus := gpu.NewMonitor(gpu.Options{})
	if err := becomeOwner(cfg); err != nil {
		return install.Machine{}, err
	}
	return install.Machine{StateDir: cfg.StateDir, GPUs: gpus.Once(cmd.Context())}, nil
}

// checkBeforeInstalling refuses an installation that could not finish. It also
// refuses one that could not run, on a machine whose GPUs show that it is meant to.
func checkBeforeInstalling(cmd *cobra.Command, d *driver.Driver, machine install.Machine) error {
	least := install.StopsInstall
	if len(machine.GPUs.Devices) > 0 {
		least = install.StopsEngine
	}
	lacks := d.Package.Lacks(cmd.Context(), machine, "")
	printLacks(cmd.ErrOrStderr(), d, lacks)
	if slices.ContainsFunc(lacks, func(lack install.Lack) bool { return lack.Impact >= least }) {
		return errors.New("nothing was installed; mend that first, or add --skip-checks")
	}
	return nil
}

// printWhatIsLeft says what an installed engine still needs.
func printWhatIsLeft(cmd *cobra.Command, d *driver.Driver, machine install.Machine, program string) {
	notes := cmd.ErrOrStderr()
	if d.NeedsGPU() && len(machine.GPUs.Devices) == 0 {
		fmt.Fprintf(notes, "%s is installed, and can start once a GPU can be read. For now %s.\n", d.Title, machine.GPUs.Cause)
	}
	printLacks(notes, d, d.Package.Lacks(cmd.Context(), machine, program))
}

func printLacks(w io.Writer, d *driver.Driver, lacks []install.Lack) {
	for _, lack := range lacks {
		fmt.Fprintf(w, "%s needs %s.\n  fix: %s\n", d.Title, lack.Need, lack.Fix)
	}
}
