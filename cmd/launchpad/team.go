package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"launchpad/internal/access"
)

func newTeam() *cobra.Command {
	group, r := newRemote("team", "Manage teams of clients")
	verb(group, "list", "List the teams", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "GET /teams", nil, func(w io.Writer, list struct{ Teams []access.Team }) {
			fmt.Fprintln(w, "TEAM\tCOST CENTRE\tSHARES ITS PREFIX CACHE")
			for _, team := range list.Teams {
				fmt.Fprintf(w, "%s\t%s\t%t\n", team.Name, cmp.Or(team.CostCentre, "-"), team.ShareCache)
			}
		})
	})
	var settings access.TeamSettings
	create := verb(group, "create NAME", "Add a team", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, "POST /teams", map[string]any{"name": args[0], "share_cache": settings.ShareCache, "cost_centre": settings.CostCentre}, says("Created the team %s.", args[0]))
	})
	set := verb(group, "set NAME", "Change a team", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return changeTeam(cmd, r, args[0], settings)
	})
	for _, cmd := range []*cobra.Command{create, set} {
		cmd.Flags().BoolVar(&settings.ShareCache, "share-cache", false, "let the team's clients share one prefix cache")
		cmd.Flags().StringVar(&settings.CostCentre, "cost-centre", "", "the `CODE` that the month's statement books the team to")
	}
	set.MarkFlagsOneRequired("share-cache", "cost-centre")
	removeVerb(group, r, "/teams", "Delete a team that has no clients, and its limits; its usage stays")
	return group
}

// changeTeam changes the settings whose flags were given, and keeps the others.
func changeTeam(cmd *cobra.Command, r *remote, name string, given access.TeamSettings) error {
	var list struct{ Teams []access.Team }
	if err := r.call(cmd, "GET /teams", nil, &list); err != nil {
		return err
	}
	var settings access.TeamSettings
	for _, team := range list.Teams {
		if access.Fold(team.Name) == access.Fold(name) {
			settings = team.TeamSettings
		}
	}
	if cmd.Flags().Changed("share-cache") {
		settings.ShareCache = given.ShareCache
	}
	if cmd.Flags().Changed("cost-centre") {
		settings.CostCentre = given.CostCentre
	}
	return show(cmd, r, at("PUT /teams/%s", name), settings, says("Saved the team %s.", name))
}
