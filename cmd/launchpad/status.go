package main

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"launchpad/engine"
	"launchpad/gpu"
	"launchpad/internal/admin"
	"launchpad/internal/app"
	"launchpad/meter"
	"launchpad/pricing"
	"launchpad/web/ui"
)

func newStatus() *cobra.Command {
	cmd, r := newRemote("status", "Show the box at a glance")
	cmd.Args, cmd.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "GET /status/summary", nil, printGlance)
	}
	return cmd
}

func printGlance(w io.Writer, g admin.Summary) {
	fmt.Fprintf(w, "Launchpad %s at %s, up %s\n", g.Version, g.URL, time.Since(g.Started).Round(time.Second))
	warn := func(when bool, format string, args ...any) {
		if when {
			fmt.Fprintf(w, "! "+format+"\n", args...)
		}
	}
	warn(g.Version != app.Version, "This command is version %s. A restart runs the installed version.", app.Version)
	warn(g.LedgerError != "", "Requests are refused: %s", g.LedgerError)
	warn(!g.Enforcing, "Enforcement is off: no limit refuses a request.")
	warn(g.Backups.Error != "", "%s", ui.Sentence(g.Backups.Error))
	warn(g.GPUs.Stale, "The GPU readings are old: %s", g.GPUs.Cause)
	for _, m := range g.Models {
		warn(m.Cause != "" && m.State != engine.StateReady, "%s: %s", m.Name, m.Cause)
	}

	fmt.Fprintln(w, "\nMODEL\tENGINE\tSTATE\tWINDOW\tRUNNING\tWAITING\tRESTARTS")
	for _, m := range g.Models {
		if m.Name == g.DefaultModel {
			m.Name += " (default)"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%d of %d\t%d\t%d\n", m.Name, m.Engine, m.State, ui.Count(m.ContextTokens), m.InFlight, m.Concurrency, m.Waiting, m.Restarts)
	}
	printGPUs(w, g.GPUs)

	fmt.Fprintf(w, "\nToday:\t%s\nThis month:\t%s\n", spending(g.Today), spending(g.Month))
	fmt.Fprintf(w, "Store:\t%s, on a disk with %s free\n", ui.Bytes(g.Store.Bytes), ui.Bytes(g.Disk.FreeBytes))
	newest := "none yet"
	if files := g.Backups.Files; len(files) > 0 {
		newest = localTime(files[0].Time)
	}
	fmt.Fprintf(w, "Last backup:\t%s\n", newest)
	if g.CAFingerprint != "" {
		fmt.Fprintf(w, "CA, SHA-256:\t%s\n", g.CAFingerprint)
	}
}

func printGPUs(w io.Writer, gpus gpu.Snapshot) {
	if len(gpus.Devices) == 0 {
		fmt.Fprintf(w, "\nNo GPU: %s\n", gpus.Cause)
		return
	}
	fmt.Fprintln(w, "\nGPU\tBUSY\tMEMORY\tPOWER\tTEMPERATURE")
	for _, d := range gpus.Devices {
		memory := "-"
		if d.MemoryUsedBytes != nil && d.MemoryTotalBytes != nil {
			memory = ui.Bytes(*d.MemoryUsedBytes) + " of " + ui.Bytes(*d.MemoryTotalBytes)
		}
		fmt.Fprintf(w, "%d %s\t%s\t%s\t%s\t%s\n", d.Index, d.Name, ifRead("%d%%", d.UtilizationPercent), memory, ifRead("%.0f W", d.PowerWatts), ifRead("%d °C", d.TemperatureCelsius))
	}
}

func ifRead[T any](format string, reading *T) string {
	if reading == nil {
		return "-"
	}
	return fmt.Sprintf(format, *reading)
}

func spending(t meter.Totals) string {
	return fmt.Sprintf("%s for %s and %s; %s failed, %s refused", pricing.Format(t.Cost), ui.Plural(t.Requests, "request"), ui.Plural(t.Prompt()+t.Output, "token"), ui.Count(t.Failed), ui.Count(t.Refused))
}
