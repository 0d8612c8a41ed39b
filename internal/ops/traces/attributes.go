package traces

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/shopspring/decimal"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"launchpad/meter"
	"launchpad/pricing"
)

// exportedLabels say who asked. The user and the end user name people, and stay on the box.
var exportedLabels = []meter.Dimension{meter.Team, meter.Client, meter.Key, meter.Application, meter.Environment, meter.Place, meter.Traffic}

func withoutBlanks(all ...attribute.KeyValue) []attribute.KeyValue {
	return slices.DeleteFunc(all, func(a attribute.KeyValue) bool { return a.Value.Type() == attribute.STRING && a.Value.AsString() == "" })
}

func modelAttributes(operation, model, provider string) []attribute.KeyValue {
	return withoutBlanks(
		attribute.String("gen_ai.operation.name", operation),
		attribute.String("gen_ai.request.model", model),
		attribute.String("gen_ai.provider.name", cmp.Or(provider, "launchpad")),
	)
}

func requestAttributes(row *meter.Row) []attribute.KeyValue {
	all := []attribute.KeyValue{
		attribute.String("gen_ai.response.id", row.ID.String()),
		attribute.String("gen_ai.response.model", row.Labels[meter.Model]),
		attribute.String("gen_ai.conversation.id", row.Labels[meter.Conversation]),
		attribute.String("user_agent.name", row.Sender.Program),
		attribute.String("user_agent.version", row.Sender.Version),
		attribute.String("launchpad.caller_request_id", row.Sender.RequestID),
		attribute.String("launchpad.response_cache", string(row.Cache)),
	}
	for _, d := range exportedLabels {
		all = append(all, attribute.String("launchpad."+d.String(), row.Labels[d]))
	}
	if row.FirstToken > 0 {
		all = append(all, attribute.Float64("gen_ai.response.time_to_first_chunk", row.FirstToken.Seconds()))
	}
	if miss := row.Turn.CacheMiss; miss != nil {
		all = append(all, attribute.String("launchpad.cache_miss", string(miss.Cause)))
	}
	return withoutBlanks(all...)
}

// setOutcome gives a failure its status, but not its message, in which a server may quote the request.
func setOutcome(span trace.Span, outcome meter.Outcome, httpStatus int) {
	span.SetAttributes(attribute.String("launchpad.outcome", string(outcome)))
	if outcome == meter.Failed || outcome == meter.Refused {
		span.SetAttributes(attribute.String("error.type", errorType(httpStatus)))
		span.SetStatus(codes.Error, "")
	}
}

func errorType(httpStatus int) string {
	if httpStatus == 0 {
		return "_OTHER" // The conventions' word.
	}
	return strconv.Itoa(httpStatus)
}

// usage is what some calls were charged for.
type usage struct {
	tokens pricing.Tokens
	cost   decimal.Decimal

	unpriced, cacheUnreported, estimated bool
}

func usageOf(row *meter.Row) usage {
	return usage{tokens: row.Tokens, cost: row.Cost, unpriced: row.Unpriced, cacheUnreported: row.CacheUnreported, estimated: row.TokensEstimated}
}

// attributes leaves out what is not known.
func (u usage) attributes() []attribute.KeyValue {
	all := []attribute.KeyValue{
		attribute.Int64("gen_ai.usage.input_tokens", u.tokens.Prompt()),
		attribute.Int64("gen_ai.usage.output_tokens", u.tokens.Output),
	}
	if !u.cacheUnreported {
		all = append(all,
			attribute.Int64("gen_ai.usage.cache_read.input_tokens", u.tokens.CacheRead),
			attribute.Int64("gen_ai.usage.cache_creation.input_tokens", u.tokens.Prompt()-u.tokens.Fresh-u.tokens.CacheRead))
	}
	if !u.unpriced {
		all = append(all, attribute.Float64("launchpad.cost_dollars", u.cost.InexactFloat64()))
	}
	if u.estimated {
		all = append(all, attribute.Bool("launchpad.tokens_estimated", true))
	}
	return all
}
