package main

import (
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"launchpad/internal/admin"
	"launchpad/internal/base/words"
)

// addPriceFiles adds the verbs that export and import the list prices.
func addPriceFiles(group *cobra.Command, r *remote) {
	verb(group, "export", "Write the list prices to standard output, as CSV", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		if r.json {
			return show[struct{}](cmd, r, "GET /prices/catalog", nil, nil)
		}
		return r.copyFile(cmd, "/prices/catalog.csv")
	})
	var preview bool
	importFile := verb(group, "import FILE", "Update the list prices from an edited export, or from LiteLLM's price JSON", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		return show(cmd, r, "POST /prices/import?apply="+strconv.FormatBool(!preview), file, printPriceImport)
	})
	importFile.Flags().BoolVar(&preview, "preview", false, "say what would change, and change nothing")
}

func printPriceImport(w io.Writer, plan admin.PriceImport) {
	if len(plan.Changes) > 0 {
		fmt.Fprintln(w, "MODEL\tAS OF\tNEW RATES\t")
	}
	for _, change := range plan.Changes {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", change.Model, change.After.AsOf, admin.DescribeRates(&change.After.Rates), change.Warning)
	}
	did := "would change"
	if plan.Applied {
		did = "changed"
	}
	fmt.Fprintf(w, "%s %s; %d the same.\n", words.Plural(len(plan.Changes), "model"), did, plan.Unchanged)
	for _, skipped := range plan.Skipped {
		fmt.Fprintf(w, "%s left out: %s.\n", words.Plural(len(skipped.Models), "model"), skipped.Reason)
	}
	if len(plan.Ignored) > 0 {
		fmt.Fprintf(w, "Ignored columns: %q\n", plan.Ignored)
	}
}
