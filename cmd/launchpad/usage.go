package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"launchpad/internal/admin"
	"launchpad/meter"
	"launchpad/pricing"
)

func newUsage() *cobra.Command {
	cmd, r := newRemote("usage", "Print usage, cost and savings")
	cmd.Example = "  launchpad usage --range 7d --by client\n  launchpad usage --client ci --step day --from 2027-01-01\n  launchpad usage export --range month > requests.csv"
	query := usageFlags(cmd)
	exact := cmd.Flags().Bool("exact", false, "print every digit of money, not cents")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		params := query()
		if !params.Has("by") && !params.Has("step") {
			params.Set("by", meter.Model.String())
		}
		format := pricing.Format
		if *exact {
			format = pricing.Exact
		}
		return show(cmd, r, "GET /usage?"+params.Encode(), nil, func(w io.Writer, u admin.Usage) { printUsage(w, params, u, format) })
	}
	withOwnUsage(cmd, r)
	cmd.AddCommand(newUsageExport(r, query), newUsageVoid(r), &cobra.Command{
		Use: "receipt ID", Short: "Print a request's receipt as JSON", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return show(cmd, r, at("GET /requests/%s", args[0]), nil, func(w io.Writer, receipt json.RawMessage) {
				indented, _ := json.MarshalIndent(receipt, "", "  ") // The receipt is valid JSON, since it was decoded.
				fmt.Fprintf(w, "%s\n", indented)
			})
		},
	})
	return cmd
}

// usageFlags adds a flag for each parameter of a usage query, and returns what reads them.
func usageFlags(cmd *cobra.Command) func() url.Values {
	flags := cmd.PersistentFlags()
	help := map[string]string{
		"range":   "today, 7d, 30d, month or 12m (default 30d)",
		"from":    "the first `DAY`, as 2027-01-31, or an RFC 3339 time",
		"to":      "the last `DAY`, included",
		"step":    "a row for each minute, hour, day, week or month",
		"traffic": "production (default), demo or all",
		"place":   "local or external",
		"without": "only the requests that have no value on a `DIMENSION`",
	}
	var names []string
	for _, d := range meter.Dimensions() {
		names = append(names, d.String())
		help[d.String()] = cmp.Or(help[d.String()], "only the requests with this "+strings.ReplaceAll(d.String(), "_", " "))
	}
	help["by"] = "a row for each value of a `DIMENSION`: " + strings.Join(names, ", ") + "; give two to break each row down again, or more in an export"
	values := map[string]*string{}
	lists := map[string]*[]string{}
	for name, text := range help {
		if name == "by" || name == "without" {
			lists[name] = flags.StringSlice(name, nil, text)
		} else {
			values[name] = flags.String(strings.ReplaceAll(name, "_", "-"), "", text)
		}
	}
	return func() url.Values {
		params := url.Values{}
		for name, list := range lists {
			for _, dimension := range *list {
				params.Add(name, strings.ReplaceAll(strings.ToLower(dimension), "-", "_"))
			}
		}
		for name, value := range values {
			if *value != "" {
				params.Set(name, *value)
			}
		}
		if !params.Has("range") && !params.Has("from") && !params.Has("to") {
			params.Set("range", "30d")
		}
		return params
	}
}

func printUsage(w io.Writer, params url.Values, u admin.Usage, format func(decimal.Decimal) string) {
	formatOrDash := func(amount *decimal.Decimal) string {
		if amount == nil {
			return "—"
		}
		return format(*amount)
	}
	row := func(name string, t meter.Totals, s meter.Savings) {
		fmt.Fprintln(w, strings.Join([]string{
			name, humanize.Comma(t.Requests), humanize.Comma(t.Fresh), humanize.Comma(t.CacheRead), humanize.Comma(t.CacheWrite),
			humanize.Comma(t.Output), format(t.Cost), format(t.List), formatOrDash(s.OnBox), formatOrDash(s.Net),
		}, "\t"))
	}
	const header = "%s\tREQUESTS\tFRESH INPUT\tCACHE READS\tCACHE WRITES\tOUTPUT\tEST. COST\tLIST PRICE\tON-BOX SAVINGS\tNET SAVINGS\n"
	if by, err := meter.ParseDimension("by", params.Get("by")); err == nil {
		dimensions := slices.Compact(slices.Clone(params["by"]))
		thenBy, _ := meter.ParseDimension("by", dimensions[len(dimensions)-1]) // The daemon has taken it.
		fmt.Fprintf(w, header, strings.ToUpper(strings.Join(dimensions, " / ")))
		for _, g := range u.Groups {
			row(cmp.Or(strings.Map(printable, g.Value), by.Blank()), g.Totals, g.Savings)
			for _, part := range u.Within(by, g.Value) {
				row("  "+cmp.Or(strings.Map(printable, part.Value), thenBy.Blank()), part.Totals, part.Savings)
			}
		}
	}
	if step := meter.Window(params.Get("step")); step != "" {
		fmt.Fprintf(w, header, strings.ToUpper(string(step)))
		for _, p := range u.Series {
			layout := time.DateOnly
			if step == meter.Hour || step == meter.Minute {
				layout += " 15:04"
			}
			row(p.Start.Format(layout), p.Totals, p.Savings)
		}
	}
	row("Total", u.Totals, u.Savings)
	var partial string
	if u.Totals.Pending > 0 {
		partial = "the money is partial: " + english.Plural(int(u.Totals.Pending), "request waits", "requests wait") + " for a price"
	}
	notes := []string{partial, u.Savings.OnBoxMissing, u.Savings.Missing, u.Incomplete}
	for _, leftOut := range []string{u.Savings.OnBoxPartial, u.Savings.OptimizationPartial} {
		if leftOut != "" {
			notes = append(notes, "the savings are partial: "+leftOut)
		}
	}
	for _, note := range notes {
		if note != "" {
			fmt.Fprintln(w, "Note: "+note)
		}
	}
}

// printable keeps a client's tag from steering the terminal.
func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return unicode.ReplacementChar
}

func newUsageExport(r *remote, query func() url.Values) *cobra.Command {
	cmd := &cobra.Command{Use: "export", Short: "Write every request, or with --by or --step their sums, to standard output", Args: cobra.NoArgs}
	format := cmd.Flags().String("format", "", "csv (default) or jsonl")
	kind := cmd.Flags().String("kind", "", "only answered, failed, refused, cancelled, retried, cached, estimated, pending or void requests")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := r.client()
		if err != nil {
			return err
		}
		params := query()
		if r.json {
			*format = cmp.Or(*format, "jsonl")
		}
		params.Set("format", *format)
		params.Set("kind", *kind)
		resp, err := client.Do(cmd.Context(), http.MethodGet, "/usage/export?"+params.Encode(), nil)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if note := resp.Header.Get("X-Launchpad-Incomplete"); note != "" {
			cmd.PrintErrln("launchpad:", note)
			if !params.Has("by") && !params.Has("step") {
				cmd.PrintErrln("launchpad: their sums are kept; export those with --step day")
			}
		}
		_, err = io.Copy(cmd.OutOrStdout(), resp.Body)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return errors.New("the export was cut short, so it is not complete")
		}
		return err
	}
	return cmd
}
