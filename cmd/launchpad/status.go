package main

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"launchpad/gpu"
	"launchpad/internal/admin"
	"launchpad/internal/app"
	"launchpad/internal/base/words"
	"launchpad/internal/ops/health"
	"launchpad/meter"
	"launchpad/pricing"
)

func newStatus() *cobra.Command {
	cmd, r := newRemote("status", "Show the box at a glance")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return show(cmd, r, "GET /status/summary", nil, printSummary)
	}
	return cmd
}

func printSummary(w io.Writer, s admin.Summary) {
	fmt.Fprintf(w, "Launchpad %s at %s, up %s\n", s.Version, s.URL, time.Since(s.Started).Round(time.Second))
	if s.Version != app.Version {
		fmt.Fprintf(w, "! This command is version %s. \"launchpad upgrade\" hands over to the installed version.\n", app.Version)
	}
	for _, concern := range s.Concerns {
		fmt.Fprintf(w, "! %s\n", oneLine.Replace(concern.Sentence()))
		if concern.Severity == health.Critical {
			fmt.Fprintf(w, "  Fix: %s\n", oneLine.Replace(concern.Fix))
		}
	}

	fmt.Fprintln(w, "\nMODEL\tENGINE\tSTATE\tWINDOW\tRUNNING\tWAITING\tRESTARTS")
	for _, m := range s.Models {
		name := m.Name
		if name == s.DefaultModel {
			name += " (default)"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%d of %d\t%d\t%d\n",
			name, m.Engine, m.State, words.Count(m.ContextTokens), m.InFlight, m.Concurrency, m.Waiting, m.Restarts)
	}
	printGPUs(w, s.GPUs)

	fmt.Fprintf(w, "\nToday:\t%s\n", spending(s.Today, s.UsageError))
	fmt.Fprintf(w, "This month:\t%s\n", spending(s.Month, s.UsageError))
	fmt.Fprintf(w, "Store:\t%s, on a disk with %s free\n", words.Bytes(s.Store.Bytes), words.Bytes(s.Disk.FreeBytes))
	lastBackup := "none yet"
	if len(s.Backups.Files) > 0 {
		lastBackup = localTime(s.Backups.Files[0].Time)
	}
	fmt.Fprintf(w, "Last backup:\t%s\n", lastBackup)
	if s.CAFingerprint != "" {
		fmt.Fprintf(w, "CA, SHA-256:\t%s\n", s.CAFingerprint)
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
			memory = words.Bytes(*d.MemoryUsedBytes) + " of " + words.Bytes(*d.MemoryTotalBytes)
		}
		fmt.Fprintf(w, "%d %s\t%s\t%s\t%s\t%s\n", d.Index, d.Name,
			formatReading("%d%%", d.UtilizationPercent), memory, formatReading("%.0f W", d.PowerWatts), formatReading("%d °C", d.TemperatureCelsius))
	}
}

// formatReading writes a dash for a reading that the GPU does not give.
func formatReading[T any](format string, reading *T) string {
	if reading == nil {
		return "-"
	}
	return fmt.Sprintf(format, *reading)
}

// spending describes a period's totals, or says why there are none.
func spending(t *meter.Totals, whyMissing string) string {
	if t == nil {
		return "cannot be read: " + oneLine.Replace(whyMissing)
	}
	return fmt.Sprintf("%s for %s and %s; %s failed, %s refused",
		pricing.Format(t.Cost), words.Plural(t.Requests, "request"), words.Plural(t.Prompt()+t.Output, "token"), words.Count(t.Failed), words.Count(t.Refused))
}
