package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"launchpad/engine"
	"launchpad/engine/deploy"
	"launchpad/internal/admin"
	"launchpad/internal/app/starter"
)

func newModel() *cobra.Command {
	cmd, r := newRemote("model", "Deploy and manage hosted models")
	simple := func(use, short, pattern, done string) *cobra.Command {
		return &cobra.Command{Use: use + " NAME", Short: short, Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
			return show(cmd, r, at(pattern, args[0]), nil, says(done, args[0]))
		}}
	}
	cmd.AddCommand(newModelDeploy(r), newModelPull(r), newModelLogs(r),
		simple("restart", "Start a model's engines again", "POST /models/%s/restart", "Restarting %s."),
		simple("remove", "Drain and stop a model; its weights stay on disk", "DELETE /models/%s", "Removed %s."),
		&cobra.Command{Use: "list", Short: "List the hosted models", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			return show(cmd, r, "GET /models", nil, printModels)
		}},
		&cobra.Command{Use: "catalog", Short: "List models that suit coding agents", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			return show(cmd, r, "GET /model-catalog", nil, printModelCatalog)
		}},
		&cobra.Command{Use: "default NAME", Short: "Choose the default model", Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
			return show(cmd, r, "PUT /default-model", map[string]string{"model": args[0]}, says("The default model is %s.", args[0]))
		}})
	return cmd
}

func printModels(w io.Writer, list admin.ModelList) {
	fmt.Fprintln(w, "NAME\tSTATE\tENGINE\tSOURCE\tWINDOW\tREPLICAS\tRUNNING\tWAITING\tOWNER\tNOTE")
	for _, m := range list.Models {
		name, owner, ready, note := m.Name, "admin", 0, ""
		if m.Default {
			name += " (default)"
		}
		if m.FileOwned {
			owner = "config file"
		}
		for _, replica := range m.Replicas {
			if replica.State == engine.StateReady {
				ready++
			} else {
				note = replica.Cause
			}
		}
		if d := m.Deployment; d != nil && d.Stage != engine.StageDone {
			note = strings.TrimSuffix(fmt.Sprintf("deployment %s: %s", d.Stage, d.Cause), ": ")
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%d\t%d/%d\t%d/%d\t%d\t%s\t%s\n", name, m.State, m.Engine, cmp.Or(m.Spec.URL, m.Source, "-"),
			m.ContextTokens, ready, len(m.Replicas), m.InFlight, m.Concurrency, m.Waiting, owner, note)
	}
}

func printModelCatalog(w io.Writer, catalog struct{ Models []deploy.CatalogEntry }) {
	fmt.Fprintln(w, "NAME\tENGINE\tMEMORY\tPULLED\tABOUT")
	for _, m := range catalog.Models {
		fmt.Fprintf(w, "%s\t%s\t%d GB\t%t\t%s\n", m.Spec.Name, m.Spec.Engine, m.MemoryGB, m.Pulled, m.About)
	}
}

func newModelLogs(r *remote) *cobra.Command {
	var follow bool
	cmd := &cobra.Command{Use: "logs NAME", Short: "Print what a model's engines printed", Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		var next uint64
		return pollUntil(cmd, func() (bool, error) {
			var page engine.LogPage
			if err := r.call(cmd, at("GET /models/%s/logs?after=", args[0])+fmt.Sprint(next), nil, &page); err != nil {
				return false, err
			}
			if next = page.Next; r.json && (len(page.Lines) > 0 || !follow) {
				return !follow, json.NewEncoder(cmd.OutOrStdout()).Encode(page)
			}
			for _, line := range page.Lines {
				fmt.Fprintln(cmd.OutOrStdout(), line)
			}
			return !follow, nil
		})
	}}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing new lines")
	return cmd
}

func newModelPull(r *remote) *cobra.Command {
	var engineName string
	cmd := &cobra.Command{Use: "pull SOURCE", Short: "Download a model from the hub or the catalog, and print its path", Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		var job deploy.PullJob
		if err := r.call(cmd, "POST /pulls", map[string]string{"source": args[0], "engine": engineName}, &job); err != nil {
			return err
		}
		bar := starter.NewBar(cmd.ErrOrStderr())
		err := pollUntil(cmd, func() (bool, error) {
			var list struct{ Pulls []deploy.PullJob }
			if err := r.call(cmd, "GET /pulls", nil, &list); err != nil {
				return false, err
			}
			i := slices.IndexFunc(list.Pulls, func(j deploy.PullJob) bool { return j.Source == job.Source && j.Engine == job.Engine })
			if i < 0 {
				return false, errors.New("the daemon was restarted; pull again to resume")
			}
			job = list.Pulls[i]
			bar.Set(job.DoneBytes, job.TotalBytes)
			return job.State != deploy.Pulling, nil
		})
		switch bar.End(); {
		case err != nil:
			return err
		case job.State == deploy.PullFailed:
			return errors.New(job.Cause)
		case r.json:
			return json.NewEncoder(cmd.OutOrStdout()).Encode(job)
		}
		fmt.Fprintln(cmd.OutOrStdout(), job.Path)
		return nil
	}}
	cmd.Flags().StringVar(&engineName, "engine", "", "the `ENGINE` whose format to pull: vllm, sglang or llamacpp")
	return cmd
}

func pollUntil(cmd *cobra.Command, done func() (bool, error)) error {
	for tick := time.Tick(200 * time.Millisecond); ; {
		if ended, err := done(); ended || err != nil {
			return err
		}
		select {
		case <-tick:
		case <-cmd.Context().Done():
			return cmd.Context().Err()
		}
	}
}
