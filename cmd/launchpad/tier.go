package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"launchpad/internal/route"
	"launchpad/quota"
)

type tierMap struct {
	Rules []route.Rule `json:"rules"`
}

// tierCommand holds the flags of the commands on one tier map.
type tierCommand struct {
	*remote
	// owner is whose map is meant.
	owner quota.Owner
}

func newTier() *cobra.Command {
	group, r := newRemote("tier", "Manage the tier map: which model serves the names that agents ask for")
	group.SuggestFor = []string{"tier-map"}
	t := &tierCommand{remote: r, owner: route.WholeBox}
	for _, scope := range []quota.Scope{quota.Client, quota.Team} {
		group.PersistentFlags().Func(string(scope), "use the map of the "+string(scope)+" `NAME`, and not the box's", func(name string) error {
			if strings.TrimSpace(name) == "" {
				return errors.New("it needs a name")
			}
			t.owner = quota.Owner{Scope: scope, Name: name}
			return nil
		})
	}
	group.MarkFlagsMutuallyExclusive("client", "team")
	verb(group, "list", "List the rules, most specific first", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		var raw json.RawMessage
		if err := r.call(cmd, "GET "+t.path(), nil, &raw); err != nil {
			return err
		}
		return t.print(cmd, raw)
	})
	var thinking string
	set := verb(group, "set PATTERN MODEL", "Add the rule for a pattern, or replace it whole", cobra.ExactArgs(2), func(cmd *cobra.Command, args []string) error {
		return t.edit(cmd, func(rules []route.Rule) ([]route.Rule, error) {
			return append(slices.DeleteFunc(rules, hasPattern(args[0])), route.Rule{Pattern: args[0], Model: args[1], Thinking: thinking}), nil
		})
	})
	set.Example = "  launchpad tier set 'claude-haiku-*' small --thinking off"
	set.Flags().StringVar(&thinking, "thinking", "", "on or off, to overrule what the client asks for")
	verb(group, "remove PATTERN", "Remove the rule for a pattern", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return t.edit(cmd, func(rules []route.Rule) ([]route.Rule, error) {
			if !slices.ContainsFunc(rules, hasPattern(args[0])) {
				return nil, fmt.Errorf("there is no rule for %q", args[0])
			}
			return slices.DeleteFunc(rules, hasPattern(args[0])), nil
		})
	})
	return group
}

func hasPattern(pattern string) func(route.Rule) bool {
	return func(rule route.Rule) bool { return strings.EqualFold(rule.Pattern, strings.TrimSpace(pattern)) }
}

func (t *tierCommand) path() string {
	switch t.owner.Scope {
	case quota.Client:
		return at("/clients/%s/tier-map", t.owner.Name)
	case quota.Team:
		return at("/teams/%s/tier-map", t.owner.Name)
	}
	return "/tier-map"
}

// edit replaces the rules by what change makes of them, unless someone else changes them meanwhile.
func (t *tierCommand) edit(cmd *cobra.Command, change func([]route.Rule) ([]route.Rule, error)) error {
	raw, err := editSetting(cmd, t.remote, t.path(), func(current *tierMap) (err error) {
		current.Rules, err = change(current.Rules)
		return err
	})
	if err != nil {
		return err
	}
	return t.print(cmd, raw)
}

func (t *tierCommand) print(cmd *cobra.Command, raw json.RawMessage) error {
	problems, err := t.routeProblems(cmd, route.TierMapRoute, t.owner)
	if err != nil {
		return err
	}
	return present(cmd, t.remote, raw, func(w io.Writer, rules tierMap) {
		fmt.Fprintln(w, "PATTERN\tMODEL\tTHINKING\tNOTE")
		for _, rule := range rules.Rules {
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", rule.Pattern, rule.Model, cmp.Or(rule.Thinking, "as requested"), problems[rule.Pattern])
		}
	})
}
