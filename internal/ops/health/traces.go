package health

import "context"

func checkTraces(_ context.Context, box Box) []result {
	if box.Daemon == nil || box.Daemon.TraceErr == nil {
		return nil
	}
	return []result{{
		grade: Warn, severity: Warning, subject: "Traces", text: "are not exported: " + box.Daemon.TraceErr.Error(),
		fix: "check the collector, and the daemon's OTEL_* variables",
	}}
}
