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
	"launchpad/internal/app/config"
	"launchpad/internal/base/account"
	"launchpad/internal/cli/control"
	"launchpad/internal/ops/health"
)

func newDoctor() *cobra.Command {
	cmd, r := newRemote("doctor", "Check the box, with the daemon running or not, and say how to fix each fault")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		report, err := examine(cmd, r)
		if err != nil {
			return err
		}
		if err := presentValue(cmd, r, report, printReport); err != nil {
			return err
		}
		if !report.Healthy {
			return errors.New("a check failed")
		}
		return nil
	}
	return cmd
}

// examine has the daemon run the health checks. If the daemon on this box is stopped, it runs them here.
func examine(cmd *cobra.Command, r *remote) (health.Report, error) {
	cfg, err := r.local()
	if err != nil && r.address() == "" {
		return health.BadConfig(err), nil
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), time.Minute)
	defer cancel()
	cmd.SetContext(ctx)

	var report health.Report
	err = r.call(cmd, "GET /doctor", nil, &report)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return report, errors.New(`the daemon has not answered for a minute; "systemctl restart launchpad" ends it`)
	case errors.Is(err, control.ErrNoDaemon):
		return examineStopped(ctx, cfg)
	}
	return report, err
}

// examineStopped runs the checks as the state directory's owner, to see what the daemon would see.
func examineStopped(ctx context.Context, cfg *config.Config) (health.Report, error) {
	gpus := gpu.NewMonitor(gpu.Options{})
	if err := account.Become(cfg.StateDir); err != nil {
		return health.Report{}, err
	}
	return health.Examine(ctx, health.Box{Config: cfg, GPUs: gpus.Once(ctx), Now: time.Now()}), nil
}

func printReport(w io.Writer, report health.Report) {
	for _, f := range report.Findings {
		grade := string(f.Grade)
		if f.Grade == health.Warn || f.Grade == health.Fail {
			grade = strings.ToUpper(grade)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", grade, f.Check, oneLine.Replace(f.Detail))
		if f.Fix != "" {
			fmt.Fprintf(w, "\t\tfix: %s\n", f.Fix)
		}
	}
}
