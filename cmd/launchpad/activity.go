package main

import (
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"launchpad/internal/admin"
	"launchpad/internal/ops/incident"
	"launchpad/internal/store/audit"
)

const (
	limitUsage  = "list at most `N`, up to 1000 (default 100)"
	beforeUsage = "list those older than the one with this `ID`"
)

func newActivity() *cobra.Command {
	cmd, r := newRemote("activity [WORD...]", "List who changed what, newest first, from the audit log")
	cmd.SuggestFor = []string{"audit"}
	cmd.Example = "  launchpad activity --action key.revoke --from 2026-01-01\n  launchpad activity payments"
	cmd.Args = cobra.ArbitraryArgs
	filters := queryFlags(cmd, map[string]string{
		"actor":  "only the changes that `NAME` made",
		"action": "only an `ACTION` such as key.revoke, or all those of a noun such as key",
		"from":   "the first `DAY`",
		"to":     "the last `DAY`",
		"before": beforeUsage,
		"limit":  limitUsage,
	})
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		query := filters()
		if len(words) > 0 {
			query.Set("q", strings.Join(words, " "))
		}
		return show(cmd, r, "GET /activity?"+query.Encode(), nil, func(w io.Writer, list struct{ Events []audit.Event }) {
			fmt.Fprintln(w, "ID\tTIME\tBY\tCHANGE")
			for _, e := range list.Events {
				change := strings.TrimSuffix(admin.Deed(e.Action)+" "+e.Target+": "+e.Detail, ": ")
				fmt.Fprintf(w, "%d\t%s\t%s\t%s\n", e.ID, localTime(e.Time), e.Actor, oneLine.Replace(change))
			}
		})
	}
	return cmd
}

func newIncidents() *cobra.Command {
	cmd, r := newRemote("incidents", "List what has gone wrong with the box, newest first")
	cmd.Args = cobra.NoArgs
	filters := queryFlags(cmd, map[string]string{"model": "only those of the model `NAME`", "before": beforeUsage, "limit": limitUsage})
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "GET /incidents?"+filters().Encode(), nil, func(w io.Writer, list struct{ Incidents []incident.Incident }) {
			fmt.Fprintln(w, "ID\tBEGAN\tLASTED\tINCIDENT")
			for _, i := range list.Incidents {
				fmt.Fprintf(w, "%d\t%s\t%s\t%s\n", i.ID, localTime(i.Began), i.Length(), oneLine.Replace(i.Sentence()))
			}
		})
	}
	return cmd
}

// queryFlags adds a flag for each query parameter, given with its usage. The function that it returns reads those that were set.
func queryFlags(cmd *cobra.Command, usages map[string]string) func() url.Values {
	for name, usage := range usages {
		cmd.Flags().String(name, "", usage)
	}
	return func() url.Values {
		query := url.Values{}
		for name := range usages {
			if flag := cmd.Flag(name); flag.Changed {
				query.Set(name, flag.Value.String())
			}
		}
		return query
	}
}
