package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"launchpad/internal/access"
)

func newTeam() *cobra.Command {
	group, r := newRemote("team", "Manage teams of clients")
	verb(group, "list", "List the teams", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "GET /teams", nil, func(w io.Writer, list struct{ Teams []access.Team }) {
			fmt.Fprintln(w, "TEAM\tSHARES ITS PREFIX CACHE")
			for _, team := range list.Teams {
				fmt.Fprintf(w, "%s\t%t\n", team.Name, team.ShareCache)
			}
		})
	})
	var settings access.TeamSettings
	create := verb(group, "create NAME", "Add a team", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, "POST /teams", map[string]any{"name": args[0], "share_cache": settings.ShareCache}, says("Created the team %s.", args[0]))
	})
	set := verb(group, "set NAME", "Change a team", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, at("PUT /teams/%s", args[0]), settings, says("Saved the team %s.", args[0]))
	})
	for _, cmd := range []*cobra.Command{create, set} {
		cmd.Flags().BoolVar(&settings.ShareCache, "share-cache", false, "let the team's clients share one prefix cache")
	}
	set.MarkFlagsOneRequired("share-cache")
	removeVerb(group, r, "/teams", "Delete a team that has no clients, and its limits; its usage stays")
	return group
}
