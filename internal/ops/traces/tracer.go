// Package traces exports requests as OpenTelemetry spans, in the GenAI conventions. No span holds a prompt or an answer.
//
// A nil Tracer is one that is off. It begins nil requests, and they begin nil attempts, whose methods all do nothing.
package traces

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

// flushLimit is how long a daemon that stops waits for its collector.
const flushLimit = 2 * time.Second

// Tracer sends spans to a collector from a bounded queue. It drops those that do not fit, so no request waits for it.
type Tracer struct {
	// provider is nil if the environment has a mistake.
	provider *sdk.TracerProvider
	failure  atomic.Pointer[error]
}

// Open returns the tracer that the OTEL_* variables ask for, or nil if they ask for none.
// If they have a mistake, it exports nothing and Err says why, so that requests are still served.
func Open(version string, log *slog.Logger) *Tracer {
	exporter, exporterErr := exporterFromEnvironment()
	if exporter == nil && exporterErr == nil {
		return nil
	}
	t := &Tracer{}
	service, serviceErr := describeService(version)
	if err := errors.Join(exporterErr, serviceErr); err != nil {
		log.Error("no traces are exported", "error", err)
		t.failure.Store(&err)
		return t
	}
	t.provider = sdk.NewTracerProvider(sdk.WithResource(service), sdk.WithBatcher(&watchedExporter{exporter, log, &t.failure}))
	return t
}

func describeService(version string) (*resource.Resource, error) {
	service, err := resource.New(context.Background(),
		resource.WithAttributes(attribute.String("service.name", "launchpad"), attribute.String("service.version", version)),
		resource.WithHost(), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	return service, nil
}

func (t *Tracer) isOn() bool { return t != nil && t.provider != nil }

// Err says why spans are not exported, though they were asked for.
func (t *Tracer) Err() error {
	if t == nil {
		return nil
	}
	if failure := t.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// Close exports the spans that wait, if the collector takes them soon.
func (t *Tracer) Close() error {
	if t.isOn() {
		ctx, cancel := context.WithTimeout(context.Background(), flushLimit)
		defer cancel()
		_ = t.provider.Shutdown(ctx) // Spans that are lost are no fault of the daemon's.
	}
	return nil
}

// watchedExporter logs when exports begin to fail and when they recover, and not each failure.
type watchedExporter struct {
	sdk.SpanExporter
	log     *slog.Logger
	failure *atomic.Pointer[error]
}

func (e *watchedExporter) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	err := e.SpanExporter.ExportSpans(ctx, spans)
	if err != nil && e.failure.Swap(&err) == nil {
		e.log.Warn("traces cannot be exported, and are dropped until they can", "error", err)
	}
	if err == nil && e.failure.Swap(nil) != nil {
		e.log.Info("traces are exported again")
	}
	return nil
}
