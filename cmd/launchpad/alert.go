package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"launchpad/internal/admin"
	"launchpad/internal/ops/alerts"
)

func newAlert() *cobra.Command {
	group, r := newRemote("alert", "See and send alerts about limits and faults")
	verb(group, "list", "List the latest 100 alerts", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "GET /alerts", nil, func(w io.Writer, list struct{ Alerts []alerts.Alert }) {
			fmt.Fprintln(w, "TIME\tDELIVERY\tALERT")
			for _, alert := range list.Alerts {
				fmt.Fprintf(w, "%s\t%s\t%s\n", localTime(alert.Time), alert.State(), alert.Message)
			}
		})
	})
	verb(group, "settings", "Show the thresholds and the webhook", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "GET /alerts/settings", nil, printAlertSettings)
	})
	verb(group, "thresholds PERCENT...", `Alert at these shares of a limit, or with "" never`, cobra.MinimumNArgs(1), func(cmd *cobra.Command, args []string) error {
		thresholds, err := alerts.ParseThresholds(strings.Join(args, " "))
		if err != nil {
			return err
		}
		return show(cmd, r, "PUT /alerts/thresholds", map[string]any{"thresholds": thresholds}, printAlertSettings)
	})
	verb(group, "webhook URL|off", "Send alerts to a URL, and print the new secret that signs them", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		if args[0] == "off" {
			return show(cmd, r, "DELETE /alerts/webhook", nil, says("Removed the webhook."))
		}
		return show(cmd, r, "PUT /alerts/webhook", map[string]string{"url": args[0]}, func(w io.Writer, made struct{ Secret string }) { fmt.Fprintln(w, made.Secret) })
	})
	verb(group, "test", "Send the webhook a test event", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "POST /alerts/webhook/test", nil, says("The webhook took the test."))
	})
	group.AddCommand(newAlertChannel(r), newAlertMail(r))
	return group
}

func printAlertSettings(w io.Writer, s alerts.Settings) {
	fmt.Fprintf(w, "Thresholds:\t%s\nWebhook:\t%s\n", cmp.Or(admin.Percents(s.Thresholds), "none"), cmp.Or(s.Webhook, "none"))
}
