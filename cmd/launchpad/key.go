package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"launchpad/internal/access"
	"launchpad/internal/admin"
)

func newKey() *cobra.Command {
	group, r := newRemote("key", "Manage clients' keys")
	// Only the secret goes to standard output, so that $(launchpad key create ci) is the key.
	printSecret := func(w io.Writer, issued struct{ ID, Secret, Link string }) {
		fmt.Fprintln(w, cmp.Or(issued.Secret, issued.Link))
		group.PrintErrf("This is shown only once. The key's ID is %s.\n", issued.ID)
	}
	verb(group, "list CLIENT", "List a client's keys", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, at("GET /clients/%s/keys", args[0]), nil, printKeys)
	})
	addIssuingVerb := func(use, short, pattern string) {
		var s access.KeySettings
		var expires string
		issue := verb(group, use, short, cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
			end, err := admin.ParseEnd("--expires", expires, time.Now())
			if err != nil {
				return err
			}
			if end.IsZero() && cmd.Flags().Changed("expires") {
				return errors.New("--expires is blank; leave it out for a key that never expires")
			}
			s.Expires = end
			return show(cmd, r, at(pattern, args[0]), s, printSecret)
		})
		flags := issue.Flags()
		flags.StringVar(&s.Label, "label", "", "where the key is used")
		flags.StringVar(&s.User, "user", "", "the person whose usage it is")
		flags.StringVar(&s.Agent, "agent", "", "the agent whose usage it is")
		flags.StringVar(&s.Application, "application", "", "pin the application, whatever a request reports")
		flags.StringVar(&s.Environment, "environment", "", "pin the environment, whatever a request reports")
		flags.StringVar(&s.EndUserHeader, "end-user-header", "", "the `HEADER` in which requests name their end user, such as X-OpenWebUI-User-Email")
		flags.StringVar(&expires, "expires", "", "a span such as 30d, a last day in this machine's zone, or an RFC 3339 time")
	}
	addIssuingVerb("create CLIENT", "Make a key, and print it", "POST /clients/%s/keys")
	addIssuingVerb("link CLIENT", "Make a key, and print a one-time link that hands it over", "POST /clients/%s/key-links")
	addRelink(group, r)
	rotation := url.Values{}
	rotate := verb(group, "rotate ID", "Replace a key's secret, and print the new one", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, at("POST /keys/%s/rotate?", args[0])+rotation.Encode(), nil, printSecret)
	})
	queryFlag(rotate, rotation, "overlap", "overlap", "keep the old secret working for a `SPAN`, such as 2h or 7d")
	verb(group, "revoke ID", "End a key for good", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, at("DELETE /keys/%s", args[0]), nil, says("Revoked the key %s.", args[0]))
	})
	return group
}

func addRelink(group *cobra.Command, r *remote) {
	query := url.Values{}
	relink := verb(group, "relink", "Replace the link of every key that has not been collected, and print the new ones as CSV", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		var list struct {
			Links []admin.KeyLink `json:"links"`
		}
		if err := r.call(cmd, "POST /key-links/renew?"+query.Encode(), nil, &list); err != nil {
			return err
		}
		if r.json {
			return presentValue(cmd, r, list, nil)
		}
		return admin.KeyLinksFile(list.Links, time.Now()).Write(cmd.OutOrStdout())
	})
	clientFilterFlags(relink, query)
}

// expiry writes a key's last day, if it works to the end of one, and else its time.
func expiry(key access.Key) string {
	// The daemon writes the time in the box's zone, which may not be this machine's.
	if day, ok := key.LastDay(key.Expires.Location()); ok {
		return "after " + day.Format(time.DateOnly)
	}
	return localTime(key.Expires)
}

func printKeys(w io.Writer, list struct{ Keys []access.Key }) {
	fmt.Fprintln(w, "ID\tKEY\tLABEL\tUSER\tAGENT\tLAST USED\tEXPIRES\tSTATE")
	for _, k := range list.Keys {
		state := "active"
		switch {
		case !k.Revoked.IsZero():
			state = "revoked"
		case !k.Works(time.Now()):
			state = "expired"
		case k.Awaited():
			state = "not collected"
		case k.OverlapEnds.After(time.Now()):
			state = "active, and its old secret until " + localTime(k.OverlapEnds)
		case k.Origin == access.OriginLogin:
			state = "signed in"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", k.ID, cmp.Or(k.Hint, "-"), cmp.Or(k.Label, "-"), cmp.Or(k.User, "-"), cmp.Or(k.Agent, "-"),
			localTime(k.LastUsed), expiry(k), state)
	}
}
