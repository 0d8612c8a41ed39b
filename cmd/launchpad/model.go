package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"launchpad/engine"
	"launchpad/engine/deploy"
	"launchpad/internal/admin"
	"launchpad/internal/base/words"
)

func newModel() *cobra.Command {
	group, r := newRemote("model", "Deploy and manage hosted models")
	group.AddCommand(newModelDeploy(r), newModelPull(r), newModelLogs(r), newModelBench(r), newModelVision(r))
	verb(group, "list", "List the hosted models", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "GET /models", nil, printModels)
	})
	verb(group, "catalog", "List models that suit coding agents", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "GET /model-catalog", nil, printModelCatalog)
	})
	verb(group, "default NAME", "Choose the default model", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, "PUT /default-model", map[string]string{"model": args[0]}, says("The default model is %s.", args[0]))
	})
	verb(group, "restart NAME", "Start a model's engines again", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, at("POST /models/%s/restart", args[0]), nil, says("Restarting %s.", args[0]))
	})
	verb(group, "dismiss NAME", "Clear the notice of a replacement that failed", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, at("DELETE /models/%s/failed-replacement", args[0]), nil, says("Dismissed the failed replacement of %s.", args[0]))
	})
	removeVerb(group, r, "/models", "Drain and stop a model; its weights stay on disk")
	return group
}

func printModels(w io.Writer, list admin.ModelList) {
	fmt.Fprintln(w, "NAME\tSTATE\tENGINE\tSOURCE\tWINDOW\tREPLICAS\tRUNNING\tWAITING\tOWNER\tNOTE")
	for _, m := range list.Models {
		name := m.Name
		if m.Default {
			name += " (default)"
		}
		owner := "admin"
		if m.FileOwned {
			owner = "config file"
		}
		var ready int
		note := strings.Join(m.Shadowed, "; ")
		for _, replica := range m.Replicas {
			if replica.State == engine.StateReady {
				ready++
			} else {
				note = replicaNote(replica)
			}
		}
		if d := m.Deployment; d != nil && d.Stage != engine.StageDone {
			note = "deployment " + string(d.Stage)
			if d.Cause != "" {
				note += ": " + d.Cause
			}
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%d\t%d/%d\t%d/%d\t%d\t%s\t%s\n", name, m.State, m.Engine, cmp.Or(m.Spec.URL, m.Source, "-"),
			m.ContextTokens, ready, len(m.Replicas), m.InFlight, m.Concurrency, m.Waiting, owner, note)
	}
}

// replicaNote says why a replica is down, and when it is tried again.
func replicaNote(replica engine.ReplicaStatus) string {
	cause := oneLine.Replace(replica.Cause)
	nextTry := admin.DescribeNextTry(replica.NextTry, time.Now())
	if nextTry == "" {
		return cause
	}
	return cause + " (" + nextTry + ")"
}

func printModelCatalog(w io.Writer, catalog struct{ Models []deploy.CatalogEntry }) {
	fmt.Fprintln(w, "NAME\tENGINE\tMEMORY\tGPUS\tTHIS BOX\tPULLED\tABOUT")
	for _, m := range catalog.Models {
		fit := "-"
		if m.Recommended {
			fit = "recommended"
		} else if m.Fits {
			fit = "fits"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%d\t%s\t%t\t%s\n", m.Spec.Name, m.Spec.Engine, words.Bytes(m.MemoryGB*1e9), max(m.Spec.GPUs, 1), fit, m.Pulled, m.About)
	}
}

func newModelLogs(r *remote) *cobra.Command {
	var follow, failed bool
	cmd := &cobra.Command{Use: "logs NAME", Short: "Print what a model's engines printed", Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		var next uint64
		return pollUntil(cmd, func() (bool, error) {
			var page engine.LogPage
			if err := r.call(cmd, at("GET /models/%s/logs?after=", args[0])+fmt.Sprint(next), nil, &page); err != nil {
				return false, err
			}
			next = page.Next
			if r.json && (len(page.Lines) > 0 || !follow) {
				return !follow, json.NewEncoder(cmd.OutOrStdout()).Encode(page)
			}
			lines := page.Lines
			if failed {
				lines = lines[:page.Failed]
			}
			for _, line := range lines {
				fmt.Fprintln(cmd.OutOrStdout(), line)
			}
			return !follow, nil
		})
	}}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing new lines")
	cmd.Flags().BoolVar(&failed, "failed", false, "print only the output of a replacement that failed")
	cmd.MarkFlagsMutuallyExclusive("follow", "failed")
	return cmd
}

// pollUntil calls done five times a second, until it reports true or fails.
func pollUntil(cmd *cobra.Command, done func() (bool, error)) error {
	tick := time.Tick(200 * time.Millisecond)
	for {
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
