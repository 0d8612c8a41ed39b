package traces

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"launchpad/meter"
)

// operations has the conventions' name for each dialect whose own name is not that.
var operations = map[string]string{"messages": "chat", "responses": "chat", "completions": "text_completion"}

// Request is the span of a client's request. Only the request's own goroutine may use it.
type Request struct {
	tracer    trace.Tracer
	ctx       context.Context // ctx has the span, and is never cancelled.
	span      trace.Span
	operation string
	attempts  []*Attempt
}

// Begin starts a request's span, within the caller's trace if its header names one.
func (t *Tracer) Begin(header http.Header, dialect string, arrived time.Time) *Request {
	if !t.isOn() {
		return nil
	}
	r := &Request{tracer: t.provider.Tracer("launchpad"), operation: cmp.Or(operations[dialect], dialect)}
	caller := propagation.TraceContext{}.Extract(context.Background(), propagation.HeaderCarrier(header))
	r.ctx, r.span = r.tracer.Start(caller, r.operation, trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(arrived))
	return r
}

// ID is zero unless the request is sampled.
func (r *Request) ID() meter.TraceID {
	if r == nil || !r.span.SpanContext().IsSampled() {
		return meter.TraceID{}
	}
	return meter.TraceID(r.span.SpanContext().TraceID())
}

// What a request can wait for.
const (
	ForEngine = "engine"
	ForTurn   = "turn"
	ForLimit  = "limit"
)

// Wait starts the span of a wait on the way to a model, and returns what ends it.
func (r *Request) Wait(what, model string) (end func()) {
	if r == nil {
		return func() {}
	}
	_, span := r.tracer.Start(r.ctx, "wait for "+what, trace.WithAttributes(attribute.String("launchpad.wait", what), attribute.String("launchpad.model", model)))
	return func() { span.End() }
}

// End ends the request's span and its attempts', given its last row.
func (r *Request) End(row *meter.Row) {
	if r == nil || !r.span.IsRecording() {
		return
	}
	used := usageOf(row)
	for _, a := range r.attempts {
		a.span.End(trace.WithTimestamp(a.ended))
		if a.superseded {
			used.tokens = a.used.tokens.Add(used.tokens)
			used.unpriced = used.unpriced || a.used.unpriced
		}
	}
	for _, earlier := range row.Attempts {
		if earlier.Row != row.ID {
			used.cost = used.cost.Add(earlier.Cost)
		}
	}
	r.span.SetName(strings.TrimSpace(r.operation + " " + row.Labels[meter.Model]))
	r.span.SetAttributes(modelAttributes(r.operation, row.Requested, row.Labels[meter.Provider])...)
	r.span.SetAttributes(requestAttributes(row)...)
	if row.Status != "" {
		r.span.SetAttributes(used.attributes()...)
	}
	setOutcome(r.span, row.Outcome, row.HTTPStatus)
	r.span.End()
}

// Attempt is the span of one call to a model. It is priced after the call, so it is exported with its request.
type Attempt struct {
	span       trace.Span
	ended      time.Time
	used       usage
	superseded bool
}

// Attempt starts the span of a call to the model that the labels name.
func (r *Request) Attempt(labels *meter.Labels) *Attempt {
	if r == nil {
		return nil
	}
	model := labels[meter.Model]
	_, span := r.tracer.Start(r.ctx, r.operation+" "+model,
		trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(modelAttributes(r.operation, model, labels[meter.Provider])...))
	a := &Attempt{span: span}
	r.attempts = append(r.attempts, a)
	return a
}

// Header is what makes an engine's own spans children of the attempt's.
func (a *Attempt) Header() http.Header {
	if a == nil {
		return nil
	}
	header := http.Header{}
	propagation.TraceContext{}.Inject(trace.ContextWithSpan(context.Background(), a.span), propagation.HeaderCarrier(header))
	return header
}

// Finish notes how the call ended.
func (a *Attempt) Finish(how meter.Attempt) {
	if a == nil {
		return
	}
	a.ended = time.Now()
	a.span.SetAttributes(withoutBlanks(attribute.String("launchpad.replica", how.Replica))...)
	setOutcome(a.span, how.Outcome, how.HTTPStatus)
}

// Charge notes the row on which the call was priced.
func (a *Attempt) Charge(row *meter.Row) {
	if a == nil {
		return
	}
	a.used = usageOf(row)
	a.superseded = row.Superseded
	a.span.SetAttributes(a.used.attributes()...)
}
