package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"launchpad/internal/admin"
	"launchpad/internal/admin/playground"
	"launchpad/internal/base/words"
	"launchpad/internal/gateway/capture"
)

func newCapture() *cobra.Command {
	group, r := newRemote("capture", "Keep a client's prompts and answers for a while, to explain a bad answer")
	var typed admin.NewCapture
	start := verb(group, "start CLIENT", "Start to capture a client's turns", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		if typed.Key == "" && cmd.Flags().Changed("key") {
			return errors.New("--key is blank; leave it out to capture all of the client's keys")
		}
		typed.Client = args[0]
		return show(cmd, r, "POST /captures", typed, func(w io.Writer, window capture.Window) {
			fmt.Fprintf(w, "Capturing %s until %s. Its answers and its /me page say so.\n", window.Client, localTime(window.Until))
		})
	})
	start.Flags().StringVar(&typed.Key, "key", "", "capture only the key with this `ID`")
	start.Flags().StringVar(&typed.For, "for", "1h", "how long to capture, up to 7d")
	start.Flags().StringVar(&typed.Keep, "keep", "24h", "how long to keep each turn, up to 7d")

	verb(group, "stop CLIENT", "Stop every capture of a client; its turns stay until they expire", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return stopCaptures(cmd, r, args[0])
	})
	verb(group, "list [CLIENT]", "List the captures that are on, and the captured turns", cobra.MaximumNArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, "GET /captures"+ofClient(args), nil, printCaptures)
	})
	verb(group, "show REQUEST_ID", "Print a captured turn; --json has every body whole", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, at("GET /captured-turns/%s", args[0]), nil, printTurn)
	})
	verb(group, "replay REQUEST_ID [MODEL]", "Send a captured turn to a model, and print its answer", cobra.RangeArgs(1, 2), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, at("POST /captured-turns/%s/replay", args[0]), map[string]string{"model": optionalArg(args, 1)}, func(w io.Writer, replay playground.Replay) {
			printPassages(w, replay.Passages)
			fmt.Fprintf(w, "Status %d. The receipt is %s.\n", replay.Status, replay.ID)
		})
	})
	verb(group, "delete REQUEST_ID", "Delete a captured turn", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, at("DELETE /captured-turns/%s", args[0]), nil, says("Deleted the turn %s.", args[0]))
	})
	verb(group, "clear [CLIENT]", "Delete a client's captured turns, or everyone's", cobra.MaximumNArgs(1), func(cmd *cobra.Command, args []string) error {
		return show(cmd, r, "DELETE /captured-turns"+ofClient(args), nil, func(w io.Writer, answer struct{ Deleted int }) {
			fmt.Fprintf(w, "Deleted %s.\n", words.Plural(answer.Deleted, "turn"))
		})
	})
	return group
}

// ofClient is the query for the client in args, if there is one. The daemon refuses a blank one.
func ofClient(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return "?client=" + url.QueryEscape(args[0])
}

func stopCaptures(cmd *cobra.Command, r *remote, client string) error {
	var list admin.Captures
	if err := r.call(cmd, "GET /captures"+ofClient([]string{client}), nil, &list); err != nil {
		return err
	}
	if len(list.Windows) == 0 {
		return fmt.Errorf("capture is not on for a client named %q", client)
	}
	for _, window := range list.Windows {
		if err := r.call(cmd, at("DELETE /captures/%s", window.ID), nil, nil); err != nil {
			return err
		}
	}
	return presentValue(cmd, r, struct{}{}, says("Capture is off for %s.", client))
}

func printCaptures(w io.Writer, list admin.Captures) {
	if len(list.Windows) == 0 {
		fmt.Fprintln(w, "Capture is off.")
	}
	for _, window := range list.Windows {
		fmt.Fprintf(w, "Capturing %s (%s) until %s, for %s.\n", window.Client, cmp.Or(window.Key, "all keys"), localTime(window.Until), window.By)
	}
	if loss := list.LastLoss; loss != nil {
		fmt.Fprintf(w, "The turn of %s could not be saved: %s\n", localTime(loss.Time), loss.Cause)
	}
	if len(list.Turns) > 0 {
		fmt.Fprintln(w, "\nREQUEST\tTIME\tCLIENT\tMODEL\tSTATUS\tSIZE\tEXPIRES")
	}
	for _, t := range list.Turns {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%d\t%s\t%s\n", t.ID, localTime(t.Time), t.Client, printableText(cmp.Or(t.Model, "-")), t.Status, words.Bytes(t.Bytes), localTime(t.Expires))
	}
}

func printTurn(w io.Writer, turn capture.Turn) {
	prompt := turn.Prompt()
	if len(prompt) == 0 {
		prompt = []capture.Passage{{Label: "Request", Text: turn.Request.Text}}
	}
	printPassages(w, prompt)
	fmt.Fprintf(w, "=== The answer, with status %d after %s\n\n", turn.Status, words.Plural(len(turn.Tries), "model call"))
	reply := turn.Reply()
	if len(reply) == 0 {
		reply = []capture.Passage{{Label: "Answer", Text: turn.Answer.Text}}
	}
	printPassages(w, reply)
}

func printPassages(w io.Writer, passages []capture.Passage) {
	for _, p := range passages {
		fmt.Fprintf(w, "--- %s\n%s\n\n", printableText(p.Label), printableText(p.Text))
	}
}

// printableText keeps a client's or a model's text from sending commands to the terminal, or from being laid out as a table.
func printableText(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return '\uFFFD'
		}
		return r
	}, strings.NewReplacer("\t", "    ", "\r\n", "\n").Replace(text))
}
