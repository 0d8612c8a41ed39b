package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/quota"
)

const policyExamples = `  launchpad policy set --team Payments --models coder --providers anthropic
  launchpad policy limit set --team Payments --cost 50 --per month
  launchpad policy limit set --concurrency 8`

func newPolicy() *cobra.Command {
	group, r := newRemote("policy", "Manage what the box, or a team, gives each of its clients")
	group.Example = policyExamples
	var team string
	group.PersistentFlags().StringVar(&team, "team", "", "use the policy of the team `NAME`, and not the box's")
	// send makes one request about the policy that --team names, and prints that policy.
	send := func(cmd *cobra.Command, method, subpath string, body any) error {
		path := "/policy"
		if cmd.Flags().Changed("team") {
			if strings.TrimSpace(team) == "" {
				return errors.New("--team needs a name; leave it out for the policy of the whole box")
			}
			path = at("/teams/%s/policy", team)
		}
		return show(cmd, r, method+" "+path+subpath, body, printPolicy)
	}
	verb(group, "show", "Show a policy", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return send(cmd, "GET", "", nil)
	})

	var models, providers []string
	set := verb(group, "set", "Replace a policy's list of models or of providers", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		given := map[string][]string{}
		if cmd.Flags().Changed("models") {
			given["models"] = models
		}
		if cmd.Flags().Changed("providers") {
			given["providers"] = providers
		}
		return send(cmd, "PATCH", "", given)
	})
	set.Flags().StringSliceVar(&models, "models", nil, `the only models that its clients may use, or "" for no list`)
	set.Flags().StringSliceVar(&providers, "providers", nil, `the providers that all its clients may reach, or "" for none`)
	set.MarkFlagsOneRequired("models", "providers")

	limits := &cobra.Command{Use: "limit", Short: "Manage the limits that each member has for itself"}
	group.AddCommand(limits)
	var limit quota.TypedLimit
	setLimit := verb(limits, "set", "Give each member a limit, or change its amount", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return send(cmd, "POST", "/limits", limit)
	})
	limitFlags(setLimit, &limit)
	var selector admin.LimitSelector
	removeLimit := verb(limits, "remove", "Take a limit from each member", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return send(cmd, "POST", "/limits/remove", selector)
	})
	selectorFlags(removeLimit, &selector)
	return group
}

func printPolicy(w io.Writer, policy access.Policy) {
	fmt.Fprintf(w, "Models:\t%s\n", cmp.Or(strings.Join(policy.Models, ", "), "no list"))
	fmt.Fprintf(w, "Providers:\t%s\n", cmp.Or(strings.Join(policy.Providers, ", "), "none"))
	fmt.Fprintf(w, "Each member:\t%s\n", cmp.Or(describeLimits(policy.Limits), "no limits"))
}
