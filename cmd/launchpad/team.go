package main

import (
	"fmt"
	"io"
	"net/url"

	"github.com/spf13/cobra"

	"launchpad/internal/access"
	"launchpad/quota"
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
	var preview bool
	remove := verb(group, "delete NAME", "Delete a team that has no clients; its usage stays", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		var limits limitList
		if err := r.call(cmd, "GET /limits?"+url.Values{"scope": {"team"}, "name": args}.Encode(), nil, &limits); err != nil {
			return err
		}
		if preview {
			query := url.Values{"team": args}
			var members struct{ Clients []access.Client }
			if err := r.call(cmd, "GET /clients?"+query.Encode(), nil, &members); err != nil {
				return err
			}
			return presentValue(cmd, r, teamDependents{members.Clients, limits.Limits}, printTeamDependents)
		}
		return show(cmd, r, at("DELETE /teams/%s", args[0]), nil, func(w io.Writer, _ struct{}) {
			fmt.Fprintf(w, "Deleted the team %s.\n", args[0])
			for _, status := range limits.Limits {
				fmt.Fprintf(w, "Removed its %s.\n", describeLimits([]quota.Limit{status.Limit}))
			}
		})
	})
	remove.Flags().BoolVar(&preview, "preview", false, "list what depends on the team, and change nothing")
	return group
}

type teamDependents struct {
	Clients []access.Client     `json:"clients"`
	Limits  []quota.LimitStatus `json:"limits"`
}

func printTeamDependents(w io.Writer, of teamDependents) {
	if len(of.Clients)+len(of.Limits) == 0 {
		fmt.Fprintln(w, "Nothing depends on the team.")
	}
	for _, client := range of.Clients {
		fmt.Fprintf(w, "The client %s must be moved or deleted first.\n", client.Name)
	}
	for _, status := range of.Limits {
		fmt.Fprintf(w, "Its %s would be removed.\n", describeLimits([]quota.Limit{status.Limit}))
	}
}
