package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"launchpad/engine"
	"launchpad/internal/admin"
	"launchpad/internal/app/starter"
	"launchpad/internal/base/words"
)

const engineKeyVariable = "LAUNCHPAD_ENGINE_KEY"

func newModelDeploy(r *remote) *cobra.Command {
	var spec engine.Spec
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "deploy NAME [SOURCE] [-- ENGINE FLAGS]",
		Short: "Add or replace a model, and wait until it serves",
		Long: "Add or replace a model, and wait until it serves. SOURCE is a hub name, a path or a name from the catalog.\n" +
			"The settings given replace all earlier ones. An attached engine's key is read from " + engineKeyVariable + ".",
		Example: "  launchpad model deploy coder qwen3.8-27b\n  launchpad model deploy small ./small.gguf --context-tokens 32768 -- --threads 8",
		RunE: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				spec.Args = args[dash:]
				args = args[:dash]
			}
			if err := cobra.RangeArgs(1, 2)(cmd, args); err != nil {
				return err
			}
			spec.Name = args[0]
			spec.Source = optionalArg(args, 1)
			if r.address() == "" && spec.URL == "" {
				spec.Source = absoluteIfPath(spec.Source)
			}
			if spec.URL != "" || len(spec.ReplicaURLs) > 0 {
				spec.APIKey = os.Getenv(engineKeyVariable)
			}
			if dryRun {
				return previewModel(cmd, r, spec)
			}
			// With --json, the deployment's result is the only output.
			if !r.json {
				if err := previewModel(cmd, r, spec); err != nil {
					return err
				}
			}
			return deployModel(cmd, r, spec)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&dryRun, "dry-run", false, "only show the preview and the fit")
	flags.StringVar(&spec.Engine, "engine", "", "`ENGINE`: vllm, sglang or llamacpp (default vllm with a GPU, unless the source is GGUF)")
	flags.StringVar(&spec.URL, "attach", "", "use the engine that runs at `URL`")
	flags.IntVar(&spec.Replicas, "replicas", 0, "how many engines to run")
	flags.StringArrayVar(&spec.ReplicaURLs, "replica-url", nil, "also use the engine at `URL`; may be repeated")
	flags.IntVar(&spec.GPUs, "gpus", 0, "cards for each engine")
	flags.Float64Var(&spec.MemoryGB, "memory-gb", 0, "take this much of each card, and not all")
	flags.Func("host-cache-gb", "`GB` of host memory for each engine's second KV cache; 0 is none (default: automatic)", func(typed string) error {
		gb, err := strconv.ParseFloat(typed, 64)
		if err != nil || math.IsNaN(gb) || math.IsInf(gb, 0) {
			return errors.New("must be a number of gigabytes")
		}
		spec.HostCacheGB = &gb
		return nil
	})
	flags.StringSliceVar(&spec.Devices, "devices", nil, "the `UUIDS` or indices of the cards to choose from")
	flags.Int64Var(&spec.ContextTokens, "context-tokens", 0, "the window")
	flags.IntVar(&spec.MaxConcurrency, "max-concurrency", 0, "requests sent to each engine at once")
	flags.BoolVar(&spec.Vision, "vision", false, "the model takes images")
	flags.BoolVar(&spec.SkipToolCheck, "skip-tool-check", false, "deploy it even if its tool calls arrive as text")
	flags.StringArrayVar(&spec.Env, "env", nil, "`KEY=value` for the engine; may be repeated")
	flags.DurationVar((*time.Duration)(&spec.IdleUnload), "idle-unload", 0, "stop the engines after this long without a request")
	flags.DurationVar((*time.Duration)(&spec.LoadTimeout), "load-timeout", 0, "from start to healthy (default 30m)")
	flags.DurationVar((*time.Duration)(&spec.HangTimeout), "hang-timeout", 0, "the silence that counts as a hang (default 90s)")
	return cmd
}

// absoluteIfPath makes a source absolute if it names a file, since the daemon has another working directory.
func absoluteIfPath(source string) string {
	if _, err := os.Stat(source); err != nil {
		return source
	}
	absolute, err := filepath.Abs(source)
	if err != nil {
		return source
	}
	return absolute
}

var strategyWords = map[engine.Strategy]string{
	engine.StrategyUpdate:  "no engine has to start",
	engine.StrategyStart:   "start, then take traffic after a smoke test",
	engine.StrategyOverlap: "the old engine serves until the new one has passed a smoke test",
	engine.StrategySwap:    "the old engine stops first, and comes back if the new one fails; requests wait",
}

func previewModel(cmd *cobra.Command, r *remote, spec engine.Spec) error {
	var p admin.ModelPreview
	if err := r.call(cmd, "POST /model-previews", spec, &p); err != nil {
		return err
	}
	w := cmd.OutOrStdout()
	if r.json {
		_ = json.NewEncoder(w).Encode(p)
	} else if p.Fits {
		printModelPreview(w, p)
	}
	if !p.Fits {
		return fmt.Errorf("%s: %s", p.Spec.Name, p.Cause)
	}
	return nil
}

func printModelPreview(w io.Writer, p admin.ModelPreview) {
	fmt.Fprintf(w, "Plan:     %s\n", strategyWords[p.Strategy])
	if p.DownloadBytes > 0 {
		fmt.Fprintf(w, "Download: %s\n", words.Bytes(uint64(p.DownloadBytes)))
	}
	if p.MemoryBytes > 0 {
		fmt.Fprintf(w, "Memory:   about %s, of which weights are %s\n", words.Bytes(p.MemoryBytes), words.Bytes(p.WeightBytes))
	}
	if p.Capacity != nil {
		fmt.Fprintf(w, "Window:   %s (estimated)\n", p.Capacity)
	}
	for _, e := range p.Engines {
		fmt.Fprintf(w, "Engine:   %s\n", cmp.Or(e.Command, e.URL))
		if len(e.GPUs) > 0 {
			fmt.Fprintf(w, "          with %s of %s\n", words.Bytes(e.BytesPerGPU), strings.Join(e.GPUs, " and "))
		}
	}
	for _, note := range p.Notes {
		fmt.Fprintf(w, "Note:     %s\n", note)
	}
}

func deployModel(cmd *cobra.Command, r *remote, spec engine.Spec) error {
	var m admin.ModelDetail
	request := "POST /models"
	if spec.URL != "" {
		request = "POST /model-attachments"
	}
	if err := r.call(cmd, request, spec, &m); err != nil {
		return err
	}
	var stage engine.Stage
	bar := starter.NewBar(cmd.ErrOrStderr())
	path := at("GET /models/%s", m.Name)
	err := pollUntil(cmd, func() (bool, error) {
		m = admin.ModelDetail{}
		if err := r.call(cmd, path, nil, &m); err != nil {
			return false, err
		}
		d := m.Deployment
		if d == nil {
			return false, errors.New("the deployment was called off")
		}
		if d.Stage != stage && !d.Stage.Ended() {
			bar.End()
			fmt.Fprintf(cmd.ErrOrStderr(), "%s...\n", d.Stage)
		}
		stage = d.Stage
		if d.Pull != nil {
			bar.Set(d.Pull.DoneBytes, d.Pull.TotalBytes)
		}
		return stage.Ended(), nil
	})
	bar.End()
	if err != nil {
		return err
	}
	w := cmd.OutOrStdout()
	if r.json {
		_ = json.NewEncoder(w).Encode(m)
	} else {
		printDeployment(w, m)
	}
	if m.FailedSpec != nil {
		return fmt.Errorf("%s was not deployed: %s\nSee: launchpad model logs %[1]s --failed", m.Name, m.Deployment.Cause)
	}
	if stage != engine.StageDone {
		return fmt.Errorf("%s was not deployed: %s\nSee: launchpad model logs %[1]s", m.Name, m.Deployment.Cause)
	}
	return nil
}

func printDeployment(w io.Writer, m admin.ModelDetail) {
	for _, c := range m.Deployment.Smoke {
		fmt.Fprintf(w, "%s  %-13s  %-7s  %s\n", c.Replica, c.Name, c.Verdict, c.Detail)
	}
	for _, notice := range m.Notices() {
		if notice.Fix != "" {
			fmt.Fprintf(w, "Warning: %s\nTo fix:  %s\n", notice.Text, notice.Fix)
		}
	}
	switch {
	case m.Deployment.Stage == engine.StageDone:
		fmt.Fprintf(w, "%s is %s.\n", m.Name, m.State)
	case len(m.Replicas) > 0:
		fmt.Fprintf(w, "%s keeps its earlier settings, and is %s.\n", m.Name, m.State)
	}
}
