package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"launchpad/internal/admin/statement"
	"launchpad/internal/base/words"
)

func newStatement() *cobra.Command {
	cmd, r := newRemote("statement [MONTH]", "Print last month's statement for finance, or another month's")
	cmd.Example = "  launchpad statement\n  launchpad statement 2026-12 --csv > statement.csv\n  launchpad statement this --team Platform"
	team := cmd.Flags().String("team", "", "only the team `NAME`")
	asCSV := cmd.Flags().Bool("csv", false, "write a line for each model that a team used, as CSV")
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		params := url.Values{"month": args}
		if cmd.Flags().Changed("team") {
			params.Set("team", *team)
		}
		switch {
		case *asCSV && r.json:
			return errors.New("give --csv or --json, not both")
		case *asCSV:
			return exportStatement(cmd, r, params)
		}
		return show(cmd, r, "GET /statement?"+params.Encode(), nil, printStatement)
	}
	return cmd
}

func exportStatement(cmd *cobra.Command, r *remote, params url.Values) error {
	client, err := r.client()
	if err != nil {
		return err
	}
	resp, err := client.Do(cmd.Context(), http.MethodGet, "/statement/export?"+params.Encode(), nil)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if note := resp.Header.Get("X-Launchpad-Incomplete"); note != "" {
		cmd.PrintErrln("launchpad:", note)
	}
	_, err = io.Copy(cmd.OutOrStdout(), resp.Body)
	return err
}

func printStatement(w io.Writer, s statement.Statement) {
	fmt.Fprintf(w, "Statement for %s to %s (%s), in %s\n", s.FirstDay, s.LastDay, s.Zone, s.Currency)
	row := func(name string, sum statement.Sum) {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", name, words.Count(sum.Requests), sum.Local.StringFixed(2), sum.External.StringFixed(2), sum.Amount.StringFixed(2))
	}
	for _, section := range s.Sections() {
		fmt.Fprintf(w, "\n%s\tREQUESTS\tLOCAL\tEXTERNAL\tAMOUNT\n", strings.ToUpper(section.Title))
		for _, subtotal := range section.Rows {
			name := strings.Map(printable, cmp.Or(subtotal.Name, section.Blank))
			if subtotal.CostCentre != "" {
				name += " (" + subtotal.CostCentre + ")"
			}
			row(name, subtotal.Sum)
		}
		row("Total", s.Total)
	}
	for _, note := range s.Notes {
		fmt.Fprintln(w, "\nNote: "+note)
	}
}
