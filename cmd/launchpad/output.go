package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
)

// oneLine keeps an engine's or a library's message from breaking a table.
var oneLine = strings.NewReplacer("\n", " ", "\t", " ")

// show makes one request and prints its answer: as it came with --json, else
// through print, whose tabs separate the columns of a table.
func show[T any](cmd *cobra.Command, r *remote, pattern string, in any, print func(w io.Writer, answer T)) error {
	raw := json.RawMessage("{}")
	if err := r.call(cmd, pattern, in, &raw); err != nil {
		return err
	}
	return present(cmd, r, raw, print)
}

// present prints an answer of the admin API, as show does.
func present[T any](cmd *cobra.Command, r *remote, raw json.RawMessage, print func(w io.Writer, answer T)) error {
	if r.json {
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s\n", raw)
		return err
	}
	var answer T
	if err := json.Unmarshal(raw, &answer); err != nil {
		return err
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	print(table, answer)
	return table.Flush()
}

// presentValue prints what the daemon would have answered.
func presentValue[T any](cmd *cobra.Command, r *remote, answer T, print func(io.Writer, T)) error {
	raw, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	return present(cmd, r, raw, print)
}

// says returns a printer for show that writes one line, and ignores the answer.
func says(format string, args ...any) func(io.Writer, struct{}) {
	return func(w io.Writer, _ struct{}) { fmt.Fprintf(w, format+"\n", args...) }
}

// localTime writes a time in this machine's zone, or a dash for the zero time.
func localTime(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Local().Format("2006-01-02 15:04 MST")
}
