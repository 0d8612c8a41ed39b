package developer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"launchpad/internal/base/words"
	"launchpad/internal/cli/connect"
)

// ownUsage is what is printed of the answer to GET /v1/usage.
type ownUsage struct {
	Client       string
	Enforced     bool
	Today, Month totals
	Limits       []limitStatus
}

type totals struct {
	Requests  int64           `json:"requests"`
	Fresh     int64           `json:"fresh_input_tokens"`
	CacheRead int64           `json:"cache_read_tokens"`
	Output    int64           `json:"output_tokens"`
	Cost      decimal.Decimal `json:"estimated_cost"`
}

type limitStatus struct {
	Scope, Name, Target, Dimension, Window, Action, State string
	Used, Remaining                                       decimal.Decimal
	ResetsAt                                              time.Time `json:"resets_at"`
}

// NewUsage returns the command that prints a developer's own usage.
func NewUsage() *cobra.Command {
	var target Target
	cmd := &cobra.Command{Use: "usage", Short: "Print your own usage and limits", Args: cobra.NoArgs}
	target.addressFlags(cmd.Flags())
	target.keyFlag(cmd.Flags())
	asJSON := cmd.Flags().Bool("json", false, "print the daemon's answer")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return target.PrintUsage(cmd, *asJSON) }
	return cmd
}

// PrintUsage prints the usage and the limits of the target's key.
func (t *Target) PrintUsage(cmd *cobra.Command, asJSON bool) error {
	endpoint, err := t.resolve(cmd)
	if err != nil {
		return err
	}
	var answer json.RawMessage
	if err := t.trusting(endpoint, func(e connect.Endpoint) error { return e.Get(cmd.Context(), "/v1/usage", &answer) }); err != nil {
		return err
	}
	if asJSON {
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s\n", answer)
		return err
	}
	var usage ownUsage
	if err := json.Unmarshal(answer, &usage); err != nil {
		return err
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	usage.print(table)
	return table.Flush()
}

func (u ownUsage) print(w io.Writer) {
	fmt.Fprintf(w, "Usage of %s\n\n", u.Client)
	fmt.Fprintln(w, "PERIOD\tREQUESTS\tFRESH INPUT\tCACHE READS\tOUTPUT\tEST. COST")
	u.Today.print(w, "Today")
	u.Month.print(w, "This month")
	if len(u.Limits) == 0 {
		fmt.Fprintln(w, "\nNo limit applies to you.")
		return
	}
	fmt.Fprintln(w, "\nLIMIT\tON\tUSED\tLEFT\tRESETS\tSTATE")
	for _, limit := range u.Limits {
		limit.print(w)
	}
	if !u.Enforced {
		fmt.Fprintln(w, "Enforcement is off, so no limit refuses a request.")
	}
}

func (t totals) print(w io.Writer, period string) {
	fmt.Fprintln(w, strings.Join([]string{period, words.Count(t.Requests), words.Count(t.Fresh), words.Count(t.CacheRead), words.Count(t.Output), words.Dollars(t.Cost)}, "\t"))
}

func (l limitStatus) print(w io.Writer) {
	format := func(amount decimal.Decimal) string { return words.Count(amount.IntPart()) }
	if l.Dimension == "cost" {
		format = words.Dollars
	}
	title := l.Dimension
	if l.Window != "" {
		title += " per " + l.Window
	}
	if cmp.Or(l.Target, "all") != "all" {
		title += ", " + l.Target
	}
	if l.Action == "warn" {
		title += ", warns only"
	}
	resets := "-"
	if !l.ResetsAt.IsZero() {
		resets = l.ResetsAt.Local().Format("2006-01-02 15:04 MST")
	}
	fmt.Fprintln(w, strings.Join([]string{title, strings.TrimSpace(l.Scope + " " + l.Name), format(l.Used), format(l.Remaining), resets, l.State}, "\t"))
}
