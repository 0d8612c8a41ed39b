package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"launchpad/internal/access"
	"launchpad/internal/base/names"
)

type tokenList struct{ Tokens []access.Token }

func newToken() *cobra.Command {
	group, r := newRemote("token", "Manage the tokens of the admin API")
	verb(group, "list", "List the API tokens", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "GET /tokens", nil, func(w io.Writer, list tokenList) {
			fmt.Fprintln(w, "ID\tNAME\tROLE\tTOKEN\tCREATED\tBY")
			for _, t := range list.Tokens {
				fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n", t.ID, t.Name, t.Role.Describe(t.Teams), t.Hint, localTime(t.Created), t.Creator)
			}
		})
	})
	var role string
	var teams []string
	create := verb(group, "create NAME", "Add an API token, and print its secret this once", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, "POST /tokens", map[string]any{"name": args[0], "role": role, "teams": teams}, func(w io.Writer, issued struct{ Secret string }) {
			fmt.Fprintln(w, issued.Secret)
		})
	})
	create.Flags().StringVar(&role, "role", string(access.RoleViewer), "viewer, lead or admin")
	create.Flags().StringArrayVar(&teams, "team", nil, "a team of a lead; repeat it for several")
	verb(group, "revoke TOKEN", "Revoke an API token, by its ID or its name", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		token, err := r.findToken(cmd, args[0])
		if err != nil {
			return err
		}
		return show(cmd, r, at("DELETE /tokens/%s", token.ID), nil, says("Revoked %s.", token.Name))
	})
	return group
}

// findToken finds the one token with an ID or a name. Its errors do not repeat the argument, which may be a secret.
func (r *remote) findToken(cmd *cobra.Command, wanted string) (access.Token, error) {
	var list tokenList
	if err := r.call(cmd, "GET /tokens", nil, &list); err != nil {
		return access.Token{}, err
	}
	found := slices.DeleteFunc(list.Tokens, func(t access.Token) bool { return t.ID != wanted && names.Fold(t.Name) != names.Fold(wanted) })
	if len(found) != 1 {
		return access.Token{}, fmt.Errorf(`%d API tokens have that ID or name; give an ID from "launchpad token list"`, len(found))
	}
	return found[0], nil
}
