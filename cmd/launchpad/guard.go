package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"launchpad/internal/guard"
)

// guardCommands work on the appliance's policy, or on a team's.
type guardCommands struct {
	remote *remote
	team   string
}

func newGuard() *cobra.Command {
	group, r := newRemote("guard", "Manage which secrets may not leave the box")
	g := &guardCommands{remote: r}
	group.PersistentFlags().StringVar(&g.team, "team", "", "work on what the `TEAM` adds to the appliance's policy")
	verb(group, "show", "Show what the guard looks for", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "GET "+g.path(), nil, g.print)
	})
	g.addSet(group)

	var isRegex bool
	add := verb(group, "add NAME TEXT", "Add a pattern; receipts show its name, and never its text", cobra.ExactArgs(2), func(cmd *cobra.Command, args []string) error {
		return g.edit(cmd, func(p *guard.Policy) error {
			p.Patterns = append(p.Patterns, guard.Pattern{Name: args[0], Text: args[1], Regex: isRegex})
			return nil
		})
	})
	add.Flags().BoolVar(&isRegex, "regex", false, "read TEXT as a regular expression")
	verb(group, "remove NAME", "Remove a pattern", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return g.edit(cmd, func(p *guard.Policy) error {
			at := slices.IndexFunc(p.Patterns, func(pattern guard.Pattern) bool { return strings.EqualFold(pattern.Name, strings.TrimSpace(args[0])) })
			if at < 0 {
				return fmt.Errorf("there is no pattern named %q", args[0])
			}
			p.Patterns = slices.Delete(p.Patterns, at, at+1)
			return nil
		})
	})
	return group
}

func (g *guardCommands) addSet(group *cobra.Command) {
	var typed guard.Policy
	set := verb(group, "set", "Change the settings that are given, and keep the rest", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return g.edit(cmd, func(p *guard.Policy) error {
			for flag, copyValue := range map[string]func(){
				"cards":             func() { p.Cards = typed.Cards },
				"national-ids":      func() { p.NationalIDs = typed.NationalIDs },
				"refuse":            func() { p.Refuse = typed.Refuse },
				"allow-credentials": func() { p.AllowCredentials = typed.AllowCredentials },
				"ignore":            func() { p.Ignore = typed.Ignore },
			} {
				if cmd.Flags().Changed(flag) {
					copyValue()
				}
			}
			return nil
		})
	})
	set.Example = "  launchpad guard set --team Payments --cards --refuse\n  launchpad guard set --refuse=false"
	flags := set.Flags()
	flags.BoolVar(&typed.Cards, "cards", false, "look for card numbers")
	flags.BoolVar(&typed.NationalIDs, "national-ids", false, "look for national ids")
	flags.BoolVar(&typed.Refuse, "refuse", false, "refuse a request that no hosted model can serve, in place of replacing its secrets")
	flags.BoolVar(&typed.AllowCredentials, "allow-credentials", false, "stop looking for credentials and private keys")
	flags.StringSliceVar(&typed.Ignore, "ignore", nil, "the built-in `KINDS` to let through, as receipts name them")
	set.MarkFlagsOneRequired("cards", "national-ids", "refuse", "allow-credentials", "ignore")
}

func (g *guardCommands) path() string {
	if g.team == "" {
		return "/guard"
	}
	return at("/teams/%s/guard", g.team)
}

func (g *guardCommands) edit(cmd *cobra.Command, change func(*guard.Policy) error) error {
	raw, err := editSetting(cmd, g.remote, g.path(), change)
	if err != nil {
		return err
	}
	return present(cmd, g.remote, raw, g.print)
}

func (g *guardCommands) print(w io.Writer, p guard.Policy) {
	yesOrNo := map[bool]string{true: "yes", false: "no"}
	if g.team == "" {
		fmt.Fprintf(w, "Credentials and private keys:\t%s\n", yesOrNo[!p.AllowCredentials])
	} else {
		fmt.Fprintf(w, "%s adds this to the appliance's policy.\n", g.team)
	}
	fmt.Fprintf(w, "Card numbers:\t%s\nNational ids:\t%s\n", yesOrNo[p.Cards], yesOrNo[p.NationalIDs])
	fmt.Fprintf(w, "Refuses in place of replacing:\t%s\n", yesOrNo[p.Refuse])
	if len(p.Ignore) > 0 {
		fmt.Fprintf(w, "Lets through:\t%s\n", strings.Join(p.Ignore, ", "))
	}
	for _, pattern := range p.Patterns {
		form := "Pattern"
		if pattern.Regex {
			form = "Regular expression"
		}
		fmt.Fprintf(w, "%s %q:\t%s\n", form, pattern.Name, pattern.Text)
	}
}
