package main

import (
	"bufio"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"al.essio.dev/pkg/shellescape"
	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"launchpad/engine"
	"launchpad/engine/bundle"
	"launchpad/engine/deploy"
	"launchpad/engine/driver"
	"launchpad/gpu"
	"launchpad/internal/base/words"
)

func newBundle() *cobra.Command {
	group := &cobra.Command{Use: "bundle", Short: "Carry an engine and weights to a box with no internet"}
	group.AddCommand(newBundleCreate(), newBundleInstall())
	return group
}

func newBundleCreate() *cobra.Command {
	var engineName string
	var weightsOnly, remoteCode bool
	var order bundle.Order
	cmd := &cobra.Command{
		Use:     "create FILE [SOURCE...]",
		Short:   "Download models and their engine into one file",
		Long:    "Download models and their engine into one file. Each SOURCE is a hub name or a name from the catalog.",
		Example: "  launchpad bundle create coder.tar qwen3.8-27b",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if engineName != "" && !slices.Contains(driver.Installable(), engineName) {
				return fmt.Errorf("--engine must be one of %s", strings.Join(driver.Installable(), ", "))
			}
			if len(args) == 1 && (engineName == "" || weightsOnly) {
				return withUsage(cmd, fmt.Errorf("name a model to put in %s, or an --engine", args[0]))
			}
			if err := setBundleCache(&order); err != nil {
				return err
			}
			engines := []string{engineName}
			for _, source := range args[1:] {
				spec := deploy.FromCatalog(engine.Spec{Source: strings.TrimSpace(source), Engine: engineName}, !order.ForCPU, gpu.Snapshot{})
				spec.Name = source
				if spec.Engine == "" {
					spec.Engine = driver.Choose(cmd.Context(), order.StateDir, spec, !order.ForCPU)
				}
				if remoteCode {
					spec.Args = append(spec.Args, "--trust-remote-code")
				}
				order.Models = append(order.Models, spec)
				engines = append(engines, spec.Engine)
			}
			if !weightsOnly {
				order.Engines = slices.DeleteFunc(driver.Installable(), func(name string) bool { return !slices.Contains(engines, name) })
			}
			return createBundle(cmd, args[0], order)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&engineName, "engine", "", "`ENGINE`: vllm, sglang or llamacpp (default vllm, unless the source is GGUF)")
	flags.StringVar(&order.StateDir, "cache", "", "the `FOLDER` that keeps downloads, so that they resume (default ~/.cache/launchpad-bundles)")
	flags.StringVar(&order.Python, "python", "", "the `VERSION` of Python on the box, such as 3.12, which this machine must have too")
	flags.BoolVar(&order.ForCPU, "cpu", false, "the box has no NVIDIA GPU")
	flags.BoolVar(&order.SkipKernels, "skip-kernels", false, "leave out the compiled kernels of vLLM or SGLang")
	flags.BoolVar(&weightsOnly, "weights-only", false, "leave out the engine, since the box has it")
	flags.BoolVar(&remoteCode, "trust-remote-code", false, "take the models' own Python files too")
	return cmd
}

// setBundleCache gives the order an absolute folder to download into. It is the
// user's own, since the connected machine need not run the daemon.
func setBundleCache(order *bundle.Order) (err error) {
	if order.StateDir == "" {
		caches, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("%w; name a folder with --cache", err)
		}
		order.StateDir = filepath.Join(caches, "launchpad-bundles")
	}
	order.StateDir, err = filepath.Abs(order.StateDir)
	return err
}

func createBundle(cmd *cobra.Command, path string, order bundle.Order) error {
	// A FILE that was left out would otherwise be taken from the first SOURCE.
	if filepath.Ext(path) != ".tar" {
		return withUsage(cmd, fmt.Errorf("the bundle's name must end in .tar, and %q does not", path))
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o644))
	if err != nil {
		return fmt.Errorf("cannot write to the folder of %s: %w", path, err)
	}
	defer file.Cleanup() //nolint:errcheck // There is nothing to do about a draft that stays.
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	report, endReport := newBundleReport(cmd.ErrOrStderr())
	defer endReport()
	out := bufio.NewWriterSize(file, 1<<20)
	manifest, err := bundle.Create(ctx, out, order, report)
	if err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s (%s). You can now delete the downloads in %s.\n", path, words.Bytes(manifest.Bytes), order.StateDir)
	fmt.Fprintf(cmd.OutOrStdout(), "On the box, run: sudo launchpad bundle install %s\n", shellescape.Quote(filepath.Base(path)))
	for _, e := range manifest.Engines {
		if e.Python != "" {
			fmt.Fprintf(cmd.OutOrStdout(), "For %s, the box needs Python %s with its venv module.\n", e.Name, e.Python)
		}
	}
	return nil
}
