package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"launchpad/internal/admin"
	"launchpad/internal/route"
	"launchpad/quota"
)

func newAlias() *cobra.Command {
	group, r := newRemote("alias", "Manage the names that stand for a model and its fallbacks")
	verb(group, "list", "List the aliases", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		problems, err := r.routeProblems(cmd, route.AliasRoute, route.WholeBox)
		if err != nil {
			return err
		}
		return show(cmd, r, "GET /aliases", nil, func(w io.Writer, list struct{ Aliases []route.Alias }) {
			fmt.Fprintln(w, "NAME\tMODELS\tFALLS BACK WHEN\tWAIT\tNOTE")
			for _, a := range list.Aliases {
				when := strings.Trim(fmt.Sprint(a.When), "[]")
				fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", a.Name, strings.Join(a.Models, ", then "), when, a.Wait(), problems[a.Name])
			}
		})
	})
	var when []string
	var wait int
	set := verb(group, "set NAME MODEL [FALLBACK...]", "Add an alias, or replace it whole", cobra.MinimumNArgs(2), func(cmd *cobra.Command, args []string) error {
		alias := map[string]any{"name": args[0], "models": args[1:], "when": when, "wait_seconds": wait}
		return show(cmd, r, "PUT /aliases", alias, func(w io.Writer, a route.Alias) {
			fmt.Fprintf(w, "%s is served by %s.\n", a.Name, strings.Join(a.Models, ", then "))
		})
	})
	set.Flags().StringSliceVar(&when, "when", nil, "the `REASONS` to fall back: down, busy, limit (default all three)")
	set.Flags().IntVar(&wait, "wait-seconds", route.DefaultWait, "how long a request waits in a queue, or for a load, before it falls back")
	removeVerb(group, r, "/aliases", "Remove an alias")
	return group
}

// routeProblems says what is wrong with the routes of one kind, by their names. owner is whose tier map is meant.
func (r *remote) routeProblems(cmd *cobra.Command, kind route.RouteKind, owner quota.Owner) (map[string]string, error) {
	var list admin.RouteList
	err := r.call(cmd, "GET /routes", nil, &list)
	problems := map[string]string{}
	for _, one := range list.Routes {
		if one.Kind == kind && one.Owner().ID() == owner.ID() {
			problems[one.Name] = one.Problem
		}
	}
	return problems, err
}
