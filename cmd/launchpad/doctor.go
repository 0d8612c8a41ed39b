package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"launchpad/gpu"
	"launchpad/internal/base/account"
	"launchpad/internal/cli/control"
	"launchpad/internal/ops/doctor"
)

func newDoctor() *cobra.Command {
	cmd, r := newRemote("doctor", "Check the box, with the daemon running or not, and say how to fix each fault")
	cmd.Args, cmd.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		report, err := r.examine(cmd)
		if err == nil {
			err = presentValue(cmd, r, report, printReport)
		}
		if err == nil && !report.Healthy {
			err = errors.New("a check failed")
		}
		return err
	}
	return cmd
}

func (r *remote) examine(cmd *cobra.Command) (report doctor.Report, err error) {
	cfg, err := r.local()
	if err != nil && r.address() == "" {
		return doctor.BadConfig(err), nil
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), time.Minute)
	defer cancel()
	cmd.SetContext(ctx)
	if err = r.call(cmd, "GET /doctor", nil, &report); errors.Is(err, context.DeadlineExceeded) {
		return report, errors.New(`the daemon has not answered for a minute; "systemctl restart launchpad" ends it`)
	} else if !errors.Is(err, control.ErrNoDaemon) {
		return report, err
	}
	gpus := gpu.NewMonitor(gpu.Options{})
	if err := account.Become(cfg.StateDir); err != nil {
		return report, err
	}
	return doctor.Examine(ctx, doctor.Box{Config: cfg, GPUs: gpus.Once(ctx), Now: time.Now()}), nil
}

func printReport(w io.Writer, report doctor.Report) {
	oneLine := strings.NewReplacer("\n", " ", "\t", " ")
	for _, f := range report.Findings {
		grade := string(f.Grade)
		if f.Fix != "" {
			grade = strings.ToUpper(grade)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", grade, f.Check, oneLine.Replace(f.Detail))
		if f.Fix != "" {
			fmt.Fprintf(w, "\t\tfix: %s\n", f.Fix)
		}
	}
}
