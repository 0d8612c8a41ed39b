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

// ownerArgs accepts a scope and, unless that is the appliance, a name.
var ownerArgs = cobra.RangeArgs(1, 2)

// limitRequest is the body of each request that changes one owner's limits.
type limitRequest struct {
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

	verb(group, "list [SCOPE [NAME]]", "List limits, with what is used and left", cobra.MaximumNArgs(2), func(cmd *cobra.Command, args []string) error {
		query := url.Values{"scope": {optionalArg(args, 0)}, "name": {optionalArg(args, 1)}}
		return show(cmd, r, "GET /limits?"+query.Encode(), nil, printLimits)
	})

	// addChange adds a verb that posts body, with the owner that the arguments name.
	addChange := func(name, short, path string, body *limitRequest) *cobra.Command {
		return verb(group, name+" SCOPE [NAME]", short, ownerArgs, func(cmd *cobra.Command, args []string) error {
			body.Scope = args[0]
			body.Name = optionalArg(args, 1)
			return show(cmd, r, "POST "+path, body, printLimits)
		})
	}
	setBody := limitRequest{Limit: &quota.TypedLimit{}}
	set := addChange("set", "Add a limit, or change its amount", "/limits", &setBody)
	limitFlags(set, setBody.Limit)

	var removeBody limitRequest
	remove := addChange("remove", "Remove a limit", "/limits/remove", &removeBody)
	selectorFlags(remove, &removeBody.LimitSelector)

	var raiseBody limitRequest
	var preview bool
	raise := addChange("raise", "Add to a limit for a while, on top of any raise that it has", "/limits/raise", &raiseBody)
	applyRaise := raise.RunE
	raise.RunE = func(cmd *cobra.Command, args []string) error {
		if !preview {
			return applyRaise(cmd, args)
		}
		raiseBody.Scope = args[0]
		raiseBody.Name = optionalArg(args, 1)
		return show(cmd, r, "POST /limits/raise-preview", raiseBody, func(w io.Writer, p admin.RaisePreview) { fmt.Fprintln(w, p.Text) })
	}
	raise.Flags().BoolVar(&preview, "preview", false, "say what the limit would be, and change nothing")
	selectorFlags(raise, &raiseBody.LimitSelector)
	raise.Flags().StringVar(&raiseBody.By, "by", "", "the `AMOUNT` to add")
	raise.Flags().StringVar(&raiseBody.Until, "until", "", "a span such as 2h, a last day, or an RFC 3339 time (default: when the limit resets)")
	raise.MarkFlagsOneRequired("by")

	var endRaiseBody limitRequest
	endRaise := addChange("end-raise", "End a raise early", "/limits/end-raise", &endRaiseBody)
	selectorFlags(endRaise, &endRaiseBody.LimitSelector)

	verb(group, "enforce [on|off]", "Show or set whether limits are enforced; usage is counted either way", cobra.MaximumNArgs(1), func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return show(cmd, r, "GET /enforcement", nil, printEnforcement)
		}
		if args[0] != "on" && args[0] != "off" {
			return errors.New("say on or off")
		}
		return show(cmd, r, "PUT /enforcement", map[string]bool{"enforced": args[0] == "on"}, printEnforcement)
	})
	group.AddCommand(newLimitDefault(r))
	return group
}

func newLimitDefault(r *remote) *cobra.Command {
	group := &cobra.Command{Use: "default", Short: "Manage the limits that new clients start with"}
	verb(group, "list", "Show the default policy", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "GET /default-policy", nil, printDefaults)
	})

	var limit quota.TypedLimit
	set := verb(group, "set", "Add a default limit, or change its amount", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "POST /default-policy/limits", limit, printDefaults)
	})
	limitFlags(set, &limit)

	var selector admin.LimitSelector
	remove := verb(group, "remove", "Remove a default limit", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "POST /default-policy/limits/remove", selector, printDefaults)
	})
	selectorFlags(remove, &selector)
	return group
}

// amountFlags are named after the dimensions, and take a limit's amount.
var amountFlags = []string{"cost", "tokens", "requests", "concurrency"}

func addAmountFlags(cmd *cobra.Command, lead string, dimension, amount *string) {
	for i, usage := range []string{"so many `DOLLARS`", "`N` tokens", "`N` requests", "`N` requests at once"} {
		cmd.Flags().Func(amountFlags[i], lead+" "+usage, func(typed string) error {
			*dimension = amountFlags[i]
			*amount = typed
			return nil
		})
	}
	cmd.MarkFlagsMutuallyExclusive(amountFlags...)
}

// limitFlags adds the flags that describe a whole limit.
func limitFlags(cmd *cobra.Command, l *quota.TypedLimit) {
	addAmountFlags(cmd, "allow", &l.Dimension, &l.Amount)
	cmd.MarkFlagsOneRequired(amountFlags...)
	termFlags(cmd, &l.Window, &l.Target, &l.Action, &l.Basis)
}

// selectorFlags adds the flags that pick one of an owner's limits. They include all those that set it.
func selectorFlags(cmd *cobra.Command, selector *admin.LimitSelector) {
	cmd.Long = cmd.Short + ". If there are several, give as many flags as pick one, or those that set it."
	cmd.Flags().StringVar(&selector.Dimension, "dimension", "", "cost, tokens, requests or concurrency")
	addAmountFlags(cmd, "the limit of", &selector.Dimension, &selector.Amount)
	cmd.MarkFlagsMutuallyExclusive(append([]string{"dimension"}, amountFlags...)...)
	termFlags(cmd, &selector.Window, &selector.Target, &selector.Action, &selector.Basis)
}

// termFlags adds the flags that a limit and a selector share.
func termFlags(cmd *cobra.Command, window, target, action, basis *string) {
	cmd.Flags().StringVar(window, "per", "", "the `WINDOW`: minute, hour, day, week or month")
	cmd.Flags().StringVar(target, "target", "", "all, hosted, egress, provider:NAME or model:NAME")
	cmd.Flags().StringVar(action, "action", "", "block or warn")
	cmd.Flags().StringVar(basis, "basis", "", "estimated or list")
}

// limitList is the API's answer about limits.
type limitList struct {
	Enforced bool
	Limits   []quota.LimitStatus
}

func printLimits(w io.Writer, list limitList) {
	fmt.Fprintln(w, "OWNER\tLIMIT\tUSED\tHELD\tLEFT\tRESETS\tSTATE")
	for _, s := range list.Limits {
		text := describeLimits([]quota.Limit{s.Limit})
		format := s.Dimension.Format
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", s.Owner, text, format(s.Used), format(s.Held), format(s.Remaining), localTime(s.ResetsAt), describeState(s))
	}
	if !list.Enforced {
		printEnforcement(w, list)
	}
}

func describeState(s quota.LimitStatus) string {
	if s.Reason == "" {
		return string(s.State)
	}
	return string(s.State) + ": " + s.Reason
}

func printEnforcement(w io.Writer, state limitList) {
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
