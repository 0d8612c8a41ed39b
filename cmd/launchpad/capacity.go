package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"launchpad/internal/base/words"
	"launchpad/internal/ops/capacity"
)

func newCapacity() *cobra.Command {
	cmd, r := newRemote("capacity", "Show each model's load, and how many more developers it can take")
	days := cmd.Flags().Int("days", 7, "show the history of the last `N` days, up to 30")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, fmt.Sprint("GET /capacity?days=", *days), nil, printCapacity)
	}
	return cmd
}

func printCapacity(w io.Writer, report capacity.Report) {
	if len(report.Models) == 0 {
		fmt.Fprintln(w, "No model is hosted.")
	}
	for i, model := range report.Models {
		if i > 0 {
			fmt.Fprintln(w)
		}
		printHeadroom(w, model)
		printLoad(w, model.Now)
		fmt.Fprintf(w, "\n\tLAST 5 MINUTES\tLAST %s\n", strings.ToUpper(capacity.PeriodName(report.Days)))
		period := model.Period.Lines()
		for n, recent := range model.Recent.Lines() {
			fmt.Fprintf(w, "%s\t%s\t%s\n", recent.Label, recent.Text, period[n].Text)
		}
	}
}

func printHeadroom(w io.Writer, model capacity.ModelReport) {
	fmt.Fprintln(w, model.Model)
	if model.Overloaded {
		fmt.Fprintf(w, "! It is overloaded: %s.\n", model.Overload)
	}
	fmt.Fprintln(w, model.Headroom.Summary)
	for _, note := range model.Headroom.Notes {
		fmt.Fprintln(w, note)
	}
	if advice := model.Headroom.Advice; advice != nil {
		fmt.Fprintln(w, "What would help most:", advice.Text)
	}
}

func printLoad(w io.Writer, now capacity.Load) {
	fmt.Fprintf(w, "\nAt work:\t%s, in %s\n", words.Plural(now.Developers, "developer"), words.Plural(now.Conversations, "conversation"))
	fmt.Fprintf(w, "Working set:\t%s tokens\n", capacity.Tokens(now.WorkingSet))
	fmt.Fprintf(w, "GPU cache:\t%s\n", now.GPUCacheText())
	fmt.Fprintf(w, "Host cache:\t%s\n", now.HostCacheText())
	fmt.Fprintf(w, "Running:\t%d of %d\n", now.Running, now.Slots)
	fmt.Fprintf(w, "Waiting:\t%s\n", now.WaitingText())
	if now.Benchmark {
		fmt.Fprintln(w, "These include a benchmark's conversations.")
	}
}
