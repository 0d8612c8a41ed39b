package main

import (
	"cmp"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"launchpad/internal/access"
	"launchpad/internal/admin"
)

func newPerson() *cobra.Command {
	group, r := newRemote("person", "List the people who sign in, and end a leaver's access")
	verb(group, "list", "List those who signed in, were provisioned or were offboarded", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "GET /people", nil, printPeople)
	})
	var preview bool
	offboard := verb(group, "offboard NAME", "End all access of an e-mail address, a key's user, a client or an account", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, at("POST /people/%s/offboard?preview=", args[0])+strconv.FormatBool(preview), nil, func(w io.Writer, ended access.Offboarding) {
			if preview {
				fmt.Fprintf(w, "Offboarding %s would end:\n", ended.Name)
			} else {
				fmt.Fprintf(w, "Offboarded %s, which ended:\n", ended.Name)
			}
			printOffboarding(w, ended)
		})
	})
	offboard.Flags().BoolVar(&preview, "preview", false, "say what would end, and change nothing")
	verb(group, "reinstate EMAIL", "Let someone who was offboarded sign in again", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, at("POST /people/%s/reinstate", args[0]), nil, says("%s can sign in again.", args[0]))
	})
	return group
}

func printPeople(w io.Writer, list struct{ People []admin.Person }) {
	fmt.Fprintln(w, "E-MAIL\tROLE\tCLIENT\tTEAM\tLAST SIGN-IN\tOFFBOARDED")
	for _, p := range list.People {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n", p.Email, cmp.Or(p.Role.Describe(p.Leads), "-"), cmp.Or(p.Client, "-"), cmp.Or(p.Team, "-"), localTime(p.SignedIn), localTime(p.Left))
	}
}

func printOffboarding(w io.Writer, ended access.Offboarding) {
	fmt.Fprintln(w, "  their sessions")
	if ended.Client != "" {
		fmt.Fprintf(w, "  the client %s, by suspending it\n", ended.Client)
	}
	for _, key := range ended.Keys {
		fmt.Fprintf(w, "  the key %s (%s) of %s\n", key.ID, cmp.Or(key.Label, "no label"), key.Client)
	}
	for _, account := range ended.Accounts {
		fmt.Fprintf(w, "  the console account %s\n", account)
	}
	for _, token := range ended.Tokens {
		fmt.Fprintf(w, "  the API token %s\n", token.Name)
	}
	for _, warning := range ended.Warnings {
		fmt.Fprintln(w, "Note: "+warning)
	}
}
