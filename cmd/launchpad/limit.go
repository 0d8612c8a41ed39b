package main

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"launchpad/internal/admin"
	"launchpad/quota"
)

const limitExamples = `  launchpad limit set client ci --cost 5 --per day
  launchpad limit set environment staging --tokens 2,000,000 --per month --action warn
  launchpad limit set appliance --concurrency 64 --target model:coder
  launchpad limit raise client ci --by 10 --until 2h
  launchpad limit default set --cost 20 --per month
  launchpad limit enforce off`

// ownerArgs is a scope and, unless that is the appliance, a name.
var ownerArgs = cobra.RangeArgs(1, 2)

type ownerBody struct {
	Scope string `json:"scope"`
	Name  string `json:"name"`
	admin.LimitSelector
	Limit *quota.TypedLimit `json:"limit,omitempty"`
	By    string            `json:"by,omitempty"`
	Until string            `json:"until,omitempty"`
}

func newLimit() *cobra.Command {
	group, r := newRemote("limit", "Manage limits on the appliance, or on a team, client, key, user, agent, application or environment")
	group.Example = limitExamples
	var in ownerBody
	posting := func(path string) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error {
			in.Scope, in.Name = args[0], append(args, "")[1]
			return show(cmd, r, "POST "+path, in, printStandings)
		}
	}
	verb(group, "list [SCOPE [NAME]]", "List limits, with what is used and left", cobra.MaximumNArgs(2), func(cmd *cobra.Command, args []string) error {
		args = append(args, "", "")
		return show(cmd, r, "GET /limits?"+url.Values{"scope": {args[0]}, "name": {args[1]}}.Encode(), nil, printStandings)
	})
	var typed quota.TypedLimit
	limitFlags(&typed, verb(group, "set SCOPE [NAME]", "Add a limit, or change its amount", ownerArgs, func(cmd *cobra.Command, args []string) error {
		in.Limit = &typed
		return posting("/limits")(cmd, args)
	}))
	whichFlags(&in.LimitSelector, verb(group, "remove SCOPE [NAME]", "Remove a limit", ownerArgs, posting("/limits/remove")))
	raise := verb(group, "raise SCOPE [NAME]", "Add to a limit for a while", ownerArgs, posting("/limits/raise"))
	whichFlags(&in.LimitSelector, raise)
	raise.Flags().StringVar(&in.By, "by", "", "the `AMOUNT` to add")
	raise.Flags().StringVar(&in.Until, "until", "", "a span such as 2h, a last day, or an RFC 3339 time (default: when the limit resets)")
	raise.MarkFlagsOneRequired("by")
	whichFlags(&in.LimitSelector, verb(group, "end-raise SCOPE [NAME]", "End a raise early", ownerArgs, posting("/limits/end-raise")))
	verb(group, "enforce [on|off]", "Show or set whether limits are enforced; usage is counted either way", cobra.MaximumNArgs(1), func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return show(cmd, r, "GET /enforcement", nil, printEnforcement)
		} else if args[0] != "on" && args[0] != "off" {
			return errors.New("say on or off")
		}
		return show(cmd, r, "PUT /enforcement", map[string]bool{"enforced": args[0] == "on"}, printEnforcement)
	})

	defaults := &cobra.Command{Use: "default", Short: "Manage the limits that new clients start with"}
	group.AddCommand(defaults)
	verb(defaults, "list", "Show the default policy", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "GET /default-policy", nil, printDefaults)
	})
	limitFlags(&typed, verb(defaults, "set", "Add a default limit, or change its amount", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "POST /default-policy/limits", typed, printDefaults)
	}))
	whichFlags(&in.LimitSelector, verb(defaults, "remove", "Remove a default limit", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "POST /default-policy/limits/remove", in.LimitSelector, printDefaults)
	}))
	return group
}

func limitFlags(l *quota.TypedLimit, cmd *cobra.Command) {
	dimensions := []string{"cost", "tokens", "requests", "concurrency"}
	for i, usage := range []string{"so many `DOLLARS`", "`N` tokens", "`N` requests", "`N` requests at once"} {
		cmd.Flags().Func(dimensions[i], "allow "+usage, func(amount string) error {
			l.Dimension, l.Amount = dimensions[i], amount
			return nil
		})
	}
	cmd.MarkFlagsOneRequired(dimensions...)
	cmd.MarkFlagsMutuallyExclusive(dimensions...)
	termFlags(cmd, &l.Window, &l.Target, &l.Action, &l.Basis)
}

func whichFlags(which *admin.LimitSelector, cmd *cobra.Command) {
	cmd.Long = cmd.Short + ". If there are several, give as many flags as pick one."
	cmd.Flags().StringVar(&which.Dimension, "dimension", "", "cost, tokens, requests or concurrency")
	termFlags(cmd, &which.Window, &which.Target, &which.Action, &which.Basis)
}

func termFlags(cmd *cobra.Command, window, target, action, basis *string) {
	cmd.Flags().StringVar(window, "per", "", "the `WINDOW`: minute, hour, day, week or month")
	cmd.Flags().StringVar(target, "target", "", "all, hosted, egress, provider:NAME or model:NAME")
	cmd.Flags().StringVar(action, "action", "", "block or warn")
	cmd.Flags().StringVar(basis, "basis", "", "estimated or list")
}

type standings struct {
	Enforced bool
	Limits   []quota.LimitStatus
}

func printStandings(w io.Writer, list standings) {
	fmt.Fprintln(w, "OWNER\tLIMIT\tUSED\tHELD\tLEFT\tRESETS")
	for _, s := range list.Limits {
		text, format := describeLimits([]quota.Limit{s.Limit}), s.Dimension.Format
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n", s.Owner, text, format(s.Used), format(s.Held), format(s.Remaining), localTime(s.ResetsAt))
	}
	if !list.Enforced {
		printEnforcement(w, list)
	}
}

func printEnforcement(w io.Writer, state standings) {
	if state.Enforced {
		fmt.Fprintln(w, "Limits are enforced.")
	} else {
		fmt.Fprintln(w, "Enforcement is OFF: usage is counted, but no limit refuses a request.")
	}
}

func printDefaults(w io.Writer, policy quota.Policy) {
	if len(policy.Limits) == 0 {
		fmt.Fprintln(w, "New clients get no limits.")
	} else {
		fmt.Fprintln(w, "New clients get:", describeLimits(policy.Limits))
	}
	if len(policy.Models) > 0 {
		fmt.Fprintln(w, "They may use only:", strings.Join(policy.Models, ", "))
	}
}

func describeLimits(limits []quota.Limit) string {
	return strings.Join(admin.DescribeLimits(limits, time.Now()), "; ")
}
