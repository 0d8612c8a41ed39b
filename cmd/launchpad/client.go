package main

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"launchpad/internal/access"
	"launchpad/internal/admin"
)

func newClient() *cobra.Command {
	group, r := newRemote("client", "Manage the people and systems that hold keys")
	printOne := func(w io.Writer, client access.Client) {
		fmt.Fprintln(w, clientHeader)
		fmt.Fprintln(w, clientCells(client, cmp.Or(strings.Join(client.Models, ","), "all of its policy")))
	}
	addClientList(group, r)
	verb(group, "show NAME", "Show a client", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, at("GET /clients/%s", args[0]), nil, printOne)
	})
	create := verb(group, "create NAME", "Add a client under the default policy", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		settings := givenSettings(cmd)
		settings["name"] = args[0]
		return show(cmd, r, "POST /clients", settings, printOne)
	})
	clientFlags(create)
	set := verb(group, "set NAME", "Change the settings that are given", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, at("PATCH /clients/%s", args[0]), givenSettings(cmd), printOne)
	})
	clientFlags(set)
	var reason string
	setSuspended := func(suspended bool) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error {
			return show(cmd, r, at("PATCH /clients/%s", args[0]), admin.ClientChange{Suspended: &suspended, SuspendedReason: &reason}, printOne)
		}
	}
	suspend := verb(group, "suspend NAME", "Refuse a client's requests, and keep its keys", cobra.ExactArgs(1), setSuspended(true))
	suspend.Flags().StringVar(&reason, "reason", "", "why, which the holders of its keys can read at /me")
	verb(group, "resume NAME", "End a suspension", cobra.ExactArgs(1), setSuspended(false))
	verb(group, "delete NAME", "Delete a client and revoke its keys; its usage stays", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, at("DELETE /clients/%s", args[0]), nil, says("Deleted the client %s.", args[0]))
	})
	addClientImport(group, r)
	return group
}

func addClientList(group *cobra.Command, r *remote) {
	query := url.Values{}
	list := verb(group, "list", "List the clients, each with the limit that it is nearest to", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "GET /clients?"+query.Encode(), nil, printClients)
	})
	clientFilterFlags(list, query)
}

// clientFilterFlags adds the flags that pick clients.
func clientFilterFlags(cmd *cobra.Command, query url.Values) {
	queryFlag(cmd, query, "team", "team", "only the clients of a `TEAM`")
	queryFlag(cmd, query, "search", "q", "only the clients with a `TEXT` in their name, their team's or their keys' users")
}

// queryFlag adds a flag that sets a parameter of query. A blank one is sent too, so that the daemon refuses it.
func queryFlag(cmd *cobra.Command, query url.Values, flag, param, usage string) {
	cmd.Flags().Func(flag, usage, func(value string) error {
		query.Set(param, value)
		return nil
	})
}

func addClientImport(group *cobra.Command, r *remote) {
	var team string
	var preview, sync bool
	command := verb(group, "import FILE", "Add the clients of a CSV file, and print each one's key link", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		query := url.Values{"team": {team}, "preview": {strconv.FormatBool(preview)}, "sync": {strconv.FormatBool(sync)}}
		return show(cmd, r, "POST /client-imports?"+query.Encode(), file, printClientImport)
	})
	flags := command.Flags()
	flags.StringVar(&team, "team", "", "the `TEAM` of the rows that name none; only its clients can then be leavers")
	flags.BoolVar(&sync, "sync", false, "also apply moves and changed budgets, and offboard the leavers")
	flags.BoolVar(&preview, "preview", false, "say what would happen, and change nothing")
}

func clientFlags(cmd *cobra.Command) {
	cmd.Flags().String("team", "", `the client's team, or "" for none`)
	cmd.Flags().StringSlice("models", nil, `the only models that it may use, or "" for all`)
	cmd.Flags().Int("weight", 1, "its share of a busy model")
}

// givenSettings returns only the flags that were given, so that the others stay as they are.
func givenSettings(cmd *cobra.Command) map[string]any {
	flags := cmd.Flags()
	settings := map[string]any{}
	// Reading a flag cannot fail, since clientFlags declared each of these.
	settings["team"], _ = flags.GetString("team")
	settings["models"], _ = flags.GetStringSlice("models")
	settings["weight"], _ = flags.GetInt("weight")
	for name := range settings {
		if !flags.Changed(name) {
			delete(settings, name)
		}
	}
	return settings
}

const clientHeader = "CLIENT\tTEAM\tMODELS\tWEIGHT\tSTATE"

func clientCells(c access.Client, models string) string {
	state := "active"
	if c.Suspended {
		state = "suspended"
	}
	return fmt.Sprintf("%s\t%s\t%s\t%d\t%s", c.Name, cmp.Or(c.Team, "-"), models, c.Weight, state)
}

func printClients(w io.Writer, list struct{ Clients []admin.ListedClient }) {
	fmt.Fprintln(w, clientHeader+"\tFULLEST LIMIT")
	for _, c := range list.Clients {
		limit := "-"
		if l := c.Limit; l != nil {
			limit = fmt.Sprintf("%s: %s on %s", l.State, l.Describe(time.Now()), l.Owner)
		}
		models := cmp.Or(strings.Join(c.Allowed.Models, ","), "all")
		if c.Allowed.NoModels {
			models = "none"
		}
		fmt.Fprintf(w, "%s\t%s\n", clientCells(c.Client, models), limit)
	}
}

func printClientImport(w io.Writer, plan admin.Import) {
	fmt.Fprintln(w, "LINE\tCLIENT\tTEAM\tSTATUS\t")
	for _, row := range plan.Rows {
		fmt.Fprintf(w, "%d\t%q\t%q\t%s\t%s\n", row.Line, row.Name, row.Settings.Team, row.Status, cmp.Or(row.Problem, row.Link, strings.Join(row.Changes, "; "), describeLimits(row.Limits)))
	}
	for _, leaver := range plan.Leavers {
		fmt.Fprintf(w, "-\t%q\t%q\tleaver\t%s\n", leaver.Client, leaver.Team, leaver.User)
	}
	fmt.Fprintf(w, "%d new, %d existing, %d invalid.\n", plan.New, plan.Existing, plan.Invalid)
	if plan.Changed+len(plan.Leavers) > 0 {
		fmt.Fprintf(w, "%d changed, %d leaving.\n", plan.Changed, len(plan.Leavers))
		if !plan.Synced {
			fmt.Fprintln(w, "Those are left as they are. --sync applies the changes, and offboards the leavers.")
		}
	}
	if len(plan.Ignored) > 0 {
		fmt.Fprintf(w, "Ignored columns: %q\n", plan.Ignored)
	}
}
