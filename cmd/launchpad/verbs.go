package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// verb adds a subcommand to a group.
func verb(group *cobra.Command, use, short string, args cobra.PositionalArgs, run func(*cobra.Command, []string) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: run}
	group.AddCommand(cmd)
	return cmd
}

// optionalArg returns args[i], or "" if it was not given.
func optionalArg(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}

var synonyms = map[string][]string{"remove": {"delete"}, "delete": {"remove"}, "add": {"create"}, "create": {"add"}}

// standardize makes every command under parent take the same synonyms, and answer a mistake in the same way.
func standardize(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		cmd.Aliases = synonyms[cmd.Name()]
		refuseRepeatedFlags(cmd)
		// Cobra would answer a mistyped verb of a group that cannot run with the help, and succeed.
		if !cmd.Runnable() {
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
		if cmd.HasSubCommands() {
			cmd.Args = noSuchVerb
		} else if cmd.Args != nil {
			check := cmd.Args
			cmd.Args = func(cmd *cobra.Command, args []string) error { return withUsage(cmd, check(cmd, args)) }
		}
		standardize(cmd)
	}
}

func noSuchVerb(group *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var verbs []string
	for _, cmd := range group.Commands() {
		verbs = append(verbs, cmd.Name())
	}
	return fmt.Errorf("unknown command %q for %q, which has: %s", args[0], group.CommandPath(), strings.Join(verbs, ", "))
}

// withUsage adds the command's usage line to a mistake in its arguments. It keeps nil.
func withUsage(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w\nUsage: %s; --help says more", err, cmd.UseLine())
}
