package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"launchpad/internal/ops/alerts"
)

func newAlertChannel(r *remote) *cobra.Command {
	group := &cobra.Command{Use: "channel", Short: "Send alerts to Slack, Teams, e-mail or a webhook"}
	verb(group, "list", "List the channels", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "GET /alerts/channels", nil, func(w io.Writer, list struct{ Channels []alerts.Channel }) {
			fmt.Fprintln(w, "CHANNEL\tTAKES")
			for _, channel := range list.Channels {
				fmt.Fprintf(w, "%s\t%s\n", channel.Name, channel.Describe())
			}
		})
	})
	verb(group, "test NAME", "Send a channel a test", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, at("POST /alerts/channels/%s/test", args[0]), nil, says("The channel took the test."))
	})
	verb(group, "remove NAME", "Remove a channel", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, at("DELETE /alerts/channels/%s", args[0]), nil, says("Removed the channel."))
	})
	group.AddCommand(newAlertChannelSet(r))
	return group
}

func newAlertChannelSet(r *remote) *cobra.Command {
	var typed alerts.TypedChannel
	cmd := &cobra.Command{
		Use: "set NAME slack|teams|webhook|email URL|ADDRESS...", Short: "Add or replace a channel", Args: cobra.MinimumNArgs(3),
		Example: "  launchpad alert channel set payments slack https://hooks.slack.com/services/... --team Payments\n" +
			"  launchpad alert channel set on-call email ops@example.com --topic faults",
		RunE: func(cmd *cobra.Command, args []string) error {
			typed.Kind = strings.ToLower(args[1])
			switch {
			case typed.Kind == alerts.Email:
				typed.To = args[2:]
			case len(args) > 3:
				return fmt.Errorf("give one URL, not %d", len(args)-2)
			default:
				typed.URL = args[2]
			}
			return show(cmd, r, at("PUT /alerts/channels/%s", args[0]), typed, printIssuedChannel)
		},
	}
	cmd.Flags().StringVar(&typed.Team, "team", "", "take only this team's alerts")
	cmd.Flags().StringVar(&typed.Topic, "topic", alerts.Everything, "take "+strings.Join(alerts.Topics, ", or "))
	return cmd
}

func printIssuedChannel(w io.Writer, issued struct {
	alerts.Channel
	Secret string
}) {
	fmt.Fprintf(w, "%s takes %s.\n", issued.Name, issued.Describe())
	if issued.Secret != "" {
		fmt.Fprintln(w, "Its signing secret is shown only once:", issued.Secret)
	}
}

func newAlertMail(r *remote) *cobra.Command {
	group := &cobra.Command{Use: "mail", Short: "Choose the mail server, through which developers hear of their budgets"}
	verb(group, "show", "Show the mail server", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "GET /alerts/mail", nil, printMailServer)
	})
	verb(group, "test ADDRESS", "Mail a test", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, "POST /alerts/mail/test", map[string]string{"to": args[0]}, says("The mail server took the test."))
	})
	verb(group, "remove", "Stop all mail", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "DELETE /alerts/mail", nil, says("Removed the mail server."))
	})
	group.AddCommand(newAlertMailSet(r))
	return group
}

func newAlertMailSet(r *remote) *cobra.Command {
	var typed alerts.TypedMailServer
	var toDevelopers bool
	cmd := &cobra.Command{
		Use: "set HOST[:PORT] --from ADDRESS", Short: "Set the mail server; a password is read from standard input or a prompt", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			typed.Host = args[0]
			typed.NotToDevelopers = !toDevelopers
			if typed.Username != "" {
				password, err := readSecret(cmd, "Password")
				if err != nil {
					return err
				}
				typed.Password = strings.TrimRight(password, "\r\n")
			}
			return show(cmd, r, "PUT /alerts/mail", typed, printMailServer)
		},
	}
	cmd.Flags().StringVar(&typed.From, "from", "", "the sender's address")
	cmd.Flags().StringVar(&typed.Username, "username", "", "the account on the server, if it needs one")
	cmd.Flags().StringVar(&typed.Encryption, "encryption", "", "starttls, tls or none (default tls on port 465, else starttls)")
	cmd.Flags().BoolVar(&toDevelopers, "developers", true, "mail developers about their own budgets")
	return cmd
}

func printMailServer(w io.Writer, server alerts.MailServer) {
	fmt.Fprintln(w, "Mail server:", cmp.Or(server.Describe(), "none"))
}
