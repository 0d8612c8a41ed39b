package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"launchpad/internal/admin"
)

type dependentList struct{ Dependents []admin.Dependent }

// removeVerb adds a command that removes one of an API's collection. It first lists what depends on that, and asks if there is anyone to ask.
func removeVerb(group *cobra.Command, r *remote, collection, short string) {
	var dryRun, yes bool
	cmd := verb(group, "remove NAME", short, cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		path := at(collection+"/%s", args[0])
		if dryRun {
			return show(cmd, r, "GET "+path+"/dependents", nil, printDependents)
		}
		var list dependentList
		if err := r.call(cmd, "GET "+path+"/dependents", nil, &list); err != nil {
			return err
		}
		if len(list.Dependents) > 0 {
			printDependents(cmd.ErrOrStderr(), list)
			if !yes && !confirmed(cmd, "Remove "+args[0]+"?") {
				return errors.New("nothing was removed")
			}
		}
		return show(cmd, r, "DELETE "+path, nil, says("Removed %s.", args[0]))
	})
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only list what depends on it")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask, even on a terminal")
}

func printDependents(w io.Writer, list dependentList) {
	if len(list.Dependents) == 0 {
		fmt.Fprintln(w, "No other setting depends on it.")
	}
	for _, dependent := range list.Dependents {
		fmt.Fprintln(w, dependent.Sentence())
	}
}

// confirmed asks a question on a terminal. A script is not asked.
func confirmed(cmd *cobra.Command, question string) bool {
	in, isFile := cmd.InOrStdin().(*os.File)
	if !isFile || !term.IsTerminal(int(in.Fd())) {
		return true
	}
	cmd.PrintErr(question + " [y/N] ")
	answer, _ := bufio.NewReader(in).ReadString('\n') // The end of the input is a no.
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
