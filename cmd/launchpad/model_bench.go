package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"launchpad/internal/base/words"
	"launchpad/internal/ops/capacity"
	"launchpad/internal/ops/capacity/bench"
)

// benchmarkList is the answer to GET /benchmarks.
type benchmarkList struct {
	Benchmarks []bench.Run `json:"benchmarks"`
}

func newModelBench(r *remote) *cobra.Command {
	var options bench.Options
	var list, cancel bool
	cmd := &cobra.Command{
		Use:   "bench NAME",
		Short: "Measure how many developers a model carries",
		Long: "Measure how many developers a model carries.\n\n" + bench.Method +
			"\n\nIt pauses while clients use the model, and counts against no limit. Ctrl-C cancels it.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case list:
				return listBenchmarks(cmd, r, args[0])
			case cancel:
				return cancelBenchmarkOf(cmd, r, args[0])
			}
			return runBenchmark(cmd, r, args[0], options)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&options.Developers, "developers", 0, "try only `N` developers, and do not search for the most")
	flags.DurationVar((*time.Duration)(&options.Pause), "pause", capacity.AtWork, "the longest pause between turns; 10s is agents that never rest")
	flags.DurationVar((*time.Duration)(&options.TimeLimit), "time-limit", bench.DefaultTimeLimit, "stop after this long, with what is known")
	flags.Uint64Var(&options.Seed, "seed", 0, "choose other conversations")
	flags.BoolVar(&list, "list", false, "list the model's earlier benchmarks, to compare them")
	flags.BoolVar(&cancel, "cancel", false, "cancel the model's running benchmark")
	cmd.MarkFlagsMutuallyExclusive("list", "cancel")
	return cmd
}

// runBenchmark starts a benchmark and follows it. A signal cancels it, so that none is left running unseen.
func runBenchmark(cmd *cobra.Command, r *remote, model string, options bench.Options) error {
	interrupted, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	request := struct {
		Model string `json:"model"`
		bench.Options
	}{model, options}
	var run bench.Run
	if err := r.call(cmd, "POST /benchmarks", request, &run); err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Measuring %s for at most %s. Ctrl-C cancels.\n", model, time.Duration(run.Options.TimeLimit))
	progress := benchProgress{w: cmd.ErrOrStderr()}
	err := pollUntil(cmd, func() (bool, error) {
		pattern := at("GET /benchmarks/%s", run.ID)
		if interrupted.Err() != nil {
			stop() // A second signal ends the command at once.
			pattern = at("POST /benchmarks/%s/cancel", run.ID)
		}
		run = bench.Run{}
		err := r.call(cmd, pattern, nil, &run)
		progress.show(run)
		return run.State != bench.Running, err
	})
	if err != nil {
		return err
	}
	if err := presentValue(cmd, r, run, printBenchmark); err != nil {
		return err
	}
	if run.State != bench.Done || len(run.Rounds) == 0 {
		return fmt.Errorf("the benchmark did not finish: %s", run.Cause)
	}
	return nil
}

// benchProgress prints a line for each round and each stage, and now and then one within a stage.
type benchProgress struct {
	w      io.Writer
	rounds int
	last   bench.Progress
	lastAt time.Time
}

func (p *benchProgress) show(run bench.Run) {
	for ; p.rounds < len(run.Rounds); p.rounds++ {
		fmt.Fprintln(p.w, run.Rounds[p.rounds])
	}
	now := run.Progress
	if now == nil {
		return
	}
	const every = 10 * time.Second
	newStage := now.Stage != p.last.Stage || now.Developers != p.last.Developers
	if newStage || *now != p.last && time.Since(p.lastAt) >= every {
		fmt.Fprintln(p.w, now)
		p.last = *now
		p.lastAt = time.Now()
	}
}

func printBenchmark(w io.Writer, run bench.Run) {
	if len(run.Rounds) > 0 {
		fmt.Fprintln(w, "DEVELOPERS\tCARRIED\tLATE TURNS\tSTART P50\tSTART P90\tTURNS/MIN\tANSWER TOKENS/S\tFROM CACHE")
		defer fmt.Fprintln(w, run.Method)
	}
	byDevelopers := func(a, b bench.Round) int { return cmp.Compare(a.Developers, b.Developers) }
	for _, round := range slices.SortedFunc(slices.Values(run.Rounds), byDevelopers) {
		fmt.Fprintf(w, "%d\t%s\t%d of %d\t%s\t%s\t%.1f\t%.0f\t%s\n", round.Developers, map[bool]string{true: "yes", false: "no"}[round.Carried],
			round.LateTurns, round.Turns, bench.StartText(round.StartP50), bench.StartText(round.StartP90),
			round.TurnsPerMinute, round.TokensPerSecond, round.CacheText())
	}
	fmt.Fprintf(w, "\n%s\n", run.Result)
	for _, note := range run.Notes {
		fmt.Fprintln(w, note)
	}
}

func benchmarksOf(cmd *cobra.Command, r *remote, model string) (list benchmarkList, err error) {
	err = r.call(cmd, "GET /benchmarks", nil, &list)
	list.Benchmarks = slices.DeleteFunc(list.Benchmarks, func(run bench.Run) bool { return run.Model != model })
	return list, err
}

func listBenchmarks(cmd *cobra.Command, r *remote, model string) error {
	list, err := benchmarksOf(cmd, r, model)
	if err != nil {
		return err
	}
	return presentValue(cmd, r, list, func(w io.Writer, list benchmarkList) {
		fmt.Fprintln(w, "BEGAN\tSTATE\tDEVELOPERS\tANSWER TOKENS/S\tPAUSE\tWINDOW\tFLAGS")
		for _, run := range list.Benchmarks {
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", localTime(run.Began), run.State, run.CarriedText(), run.SpeedText(),
				time.Duration(run.Options.Pause), words.Count(run.Subject.ContextTokens), oneLine.Replace(shellquote.Join(run.Subject.Args...)))
		}
	})
}

func cancelBenchmarkOf(cmd *cobra.Command, r *remote, model string) error {
	list, err := benchmarksOf(cmd, r, model)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(list.Benchmarks, func(run bench.Run) bool { return run.State == bench.Running })
	if i < 0 {
		return fmt.Errorf("no benchmark of %q is running", model)
	}
	return show(cmd, r, at("POST /benchmarks/%s/cancel", list.Benchmarks[i].ID), nil, printBenchmark)
}
