package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"launchpad/internal/access"
	"launchpad/internal/admin"
	"launchpad/internal/provider"
)

func newProvider() *cobra.Command {
	group, r := newRemote("provider", "Manage the outside APIs that requests may be sent to")
	verb(group, "list", "List the providers, and who may reach each", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "GET /providers", nil, printEgress)
	})
	verb(group, "key NAME", "Replace a provider's key, from standard input or a prompt", nameAlone, func(cmd *cobra.Command, args []string) error {
		key, err := readSecret(cmd, "API key")
		if err != nil {
			return err
		}
		return show(cmd, r, at("PATCH /providers/%s", args[0]), provider.Change{Key: &key}, func(w io.Writer, p provider.Provider) {
			if p.HasKey {
				fmt.Fprintf(w, "Replaced the key of %s.\n", p.Name)
			} else {
				fmt.Fprintf(w, "%s now has no key.\n", p.Name)
			}
		})
	})
	removeVerb(group, r, "/providers", "Remove a provider, its key and every client's grant of it")
	group.AddCommand(
		newProviderAdd(r),
		newProviderGrant(r, "allow", "PUT", "Let a client's requests be sent to a provider"),
		newProviderGrant(r, "deny", "DELETE", "Keep a client's requests from a provider"),
		newEgressSwitch(r, "stop", "Stop all requests to providers", "Nothing more is sent to any provider, until: launchpad provider resume"),
		newEgressSwitch(r, "resume", "Undo stop", "Clients can reach their providers again."),
	)
	return group
}

// nameAlone accepts one argument. Its error does not repeat a further one, which may be a key.
func nameAlone(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("give one name, not %d arguments; the key is read from standard input or a prompt", len(args))
	}
	return nil
}

func newProviderAdd(r *remote) *cobra.Command {
	var settings provider.New
	cmd := &cobra.Command{
		Use: "add NAME", Short: "Add a provider, with its key from standard input or a prompt", Args: nameAlone,
		Example: "  launchpad provider add anthropic\n  launchpad provider add lab --base-url https://llm.example.com/v1 < key.txt",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			settings.Name = args[0]
			settings.Key, err = readSecret(cmd, "API key")
			if err != nil {
				return err
			}
			return show(cmd, r, "POST /providers", settings, func(w io.Writer, p provider.Provider) {
				use := "Its models are named " + p.Name + "/MODEL."
				if p.Kind == provider.SearXNG {
					use = "It searches the web, at $" + p.PricePerSearch().String() + " a search."
				}
				fmt.Fprintf(w, "Added %s, at %s. %s\n", p.Name, p.BaseURL, use)
				fmt.Fprintf(w, "No client may reach it until: launchpad provider allow %s CLIENT\n", p.Name)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&settings.Kind), "kind", "", "anthropic, openai, gemini, compatible or searxng (default NAME if that is one, else compatible)")
	flags.StringVar(&settings.BaseURL, "base-url", "", "the API's `URL`, up to its version (default the kind's own)")
	flags.StringVar(&settings.SearchPrice, "search-price", "", "the `DOLLARS` that one web search costs (default 0 for searxng, 0.01 for anthropic)")
	flags.BoolVar(&settings.AllowHTTP, "allow-http", false, "allow plain HTTP to another machine")
	flags.StringSliceVar(&settings.Models, "models", nil, "the only model `IDS` that may be asked for (default any)")
	return cmd
}

func newProviderGrant(r *remote, verb, method, short string) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME CLIENT", Short: short, Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return show(cmd, r, at(method+" /providers/%s/clients/%s", args...), nil, func(w io.Writer, client access.Client) {
				fmt.Fprintf(w, "%s may reach %s.\n", client.Name, cmp.Or(strings.Join(client.Providers, ", "), "no provider"))
			})
		},
	}
}

func newEgressSwitch(r *remote, verb, short, done string) *cobra.Command {
	return &cobra.Command{
		Use: verb, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return show(cmd, r, "PUT /egress", map[string]bool{"stopped": verb == "stop"}, says("%s", done))
		},
	}
}

func printEgress(w io.Writer, egress admin.Egress) {
	fmt.Fprintln(w, "NAME\tKIND\tBASE URL\tMODELS\tCLIENTS")
	for _, p := range egress.Providers {
		models := cmp.Or(strings.Join(p.Models, ", "), "any")
		if p.Kind == provider.SearXNG {
			models = "none"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", p.Name, p.Kind, p.BaseURL, models, cmp.Or(strings.Join(p.Clients, ", "), "none"))
	}
	for _, p := range egress.Providers {
		if p.Problem != "" {
			fmt.Fprintf(w, "%[1]s cannot be used: %[2]s, with: launchpad provider key %[1]s\n", p.Name, p.Problem)
		}
	}
	if egress.Stopped {
		fmt.Fprintln(w, "All requests to providers are stopped, until: launchpad provider resume")
	}
}
