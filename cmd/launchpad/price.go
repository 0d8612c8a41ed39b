package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"launchpad/internal/admin"
	"launchpad/pricing"
)

const priceExamples = `  launchpad price set coder --input 0.20 --cache-read 0.02 --output 1
  launchpad price export > prices.csv
  launchpad price import prices.csv --preview
  launchpad price baselines --comparison anthropic/claude-opus-5`

func newPrice() *cobra.Command {
	group, r := newRemote("price", "Manage models' rates, in dollars per million tokens")
	group.Example = priceExamples
	verb(group, "list", "List the rates in force", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "GET /prices", nil, func(w io.Writer, list struct{ Prices []admin.ModelPrice }) { printPrices(w, list.Prices...) })
	})
	addPriceSet(group, r)
	verb(group, "reset MODEL", "Remove a model's override", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, "DELETE /prices?"+url.Values{"model": args}.Encode(), nil, printPrice)
	})
	verb(group, "history [MODEL]", "List the last 100 changes, newest first", cobra.MaximumNArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, "GET /prices/history?"+url.Values{"model": args}.Encode(), nil, printPriceHistory)
	})
	addBaselines(group, r)
	addPriceFiles(group, r)
	return group
}

// rateKinds are the kinds of token whose rates an override has, by their flags.
var rateKinds = map[string]pricing.Kind{"input": pricing.Fresh, "cache-read": pricing.CacheRead, "cache-write": pricing.CacheWrite, "output": pricing.Output}

func addPriceSet(group *cobra.Command, r *remote) {
	given := map[string]any{}
	set := verb(group, "set MODEL", "Override the rates that are given, and keep the others", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		var list struct{ Prices []admin.ModelPrice }
		if err := r.call(cmd, "GET /prices?"+url.Values{"model": args}.Encode(), nil, &list); err != nil {
			return err
		}
		current := list.Prices[0]
		body := map[string]any{"model": current.Model, "revision": current.Revision}
		kept := map[pricing.Kind]*decimal.Decimal{}
		if current.Priced() {
			kept = map[pricing.Kind]*decimal.Decimal{
				pricing.Fresh: &current.Input, pricing.CacheRead: current.CacheRead, pricing.CacheWrite: current.CacheWrite, pricing.Output: &current.Output,
			}
		}
		for _, kind := range rateKinds {
			body[kind.RateName()] = kept[kind]
		}
		maps.Copy(body, given)
		return show(cmd, r, "PUT /prices", body, printPrice)
	})
	for flag, kind := range rateKinds {
		usage := "the `RATE` of " + kind.String()
		if strings.HasPrefix(flag, "cache") {
			usage += `, or "" for the input rate`
		}
		set.Flags().Func(flag, usage, func(typed string) error {
			given[kind.RateName()] = typed
			return nil
		})
	}
	set.MarkFlagsOneRequired(slices.Sorted(maps.Keys(rateKinds))...)
}

func addBaselines(group *cobra.Command, r *remote) {
	var typed pricing.Baselines
	baselines := verb(group, "baselines", "Show or choose the models that savings are measured against", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		var chosen admin.Baselines
		if err := r.call(cmd, "GET /prices/baselines", nil, &chosen); err != nil {
			return err
		}
		flags := cmd.Flags()
		if !flags.Changed("comparison") && !flags.Changed("reference") {
			return presentValue(cmd, r, chosen, printBaselines)
		}
		if flags.Changed("comparison") {
			chosen.Comparison = typed.Comparison
		}
		if flags.Changed("reference") {
			chosen.Reference = typed.Reference
		}
		return show(cmd, r, "PUT /prices/baselines", chosen, printBaselines)
	})
	baselines.Flags().StringVar(&typed.Comparison, "comparison", "", "the `MODEL` for on-box savings, or \"\" for the default")
	baselines.Flags().StringVar(&typed.Reference, "reference", "", "the `MODEL` for optimization savings, or \"\" to choose it automatically")
}

func printBaselines(w io.Writer, b admin.Baselines) {
	fmt.Fprintf(w, "Comparison model:\t%s\nReference model:\t%s\n", b.Comparison, cmp.Or(b.Reference, "automatic"))
}

func printPrice(w io.Writer, price admin.ModelPrice) { printPrices(w, price) }

func printPrices(w io.Writer, prices ...admin.ModelPrice) {
	fmt.Fprintln(w, "MODEL\tINPUT\tCACHE READ\tCACHE WRITE\tOUTPUT\tSOURCE")
	for _, p := range prices {
		cells := []string{p.Model}
		for _, kind := range []pricing.Kind{pricing.Fresh, pricing.CacheRead, pricing.CacheWrite, pricing.Output} {
			if p.Priced() {
				cells = append(cells, pricing.Exact(p.ByKind()[kind]))
			} else {
				cells = append(cells, "-")
			}
		}
		source := string(p.Source)
		if p.OverrideOf != "" {
			source += " of " + p.OverrideOf
		}
		fmt.Fprintln(w, strings.Join(append(cells, source), "\t"))
	}
}

func printPriceHistory(w io.Writer, list struct{ Changes []pricing.Change }) {
	fmt.Fprintln(w, "WHEN\tBY\tMODEL\tACTION\tRATES AFTERWARDS")
	for _, c := range list.Changes {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", localTime(c.At), c.By, c.Model, c.Action, admin.DescribeRates(c.After))
	}
}
