package traces

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

// exporterFromEnvironment returns nil unless an endpoint or the OTLP exporter is named. The exporters read their other variables themselves.
func exporterFromEnvironment() (sdk.SpanExporter, error) {
	kind := keyword(os.Getenv("OTEL_TRACES_EXPORTER"))
	endpointVariable, endpoint := otlpSetting("ENDPOINT")
	switch {
	case keyword(os.Getenv("OTEL_SDK_DISABLED")) == "true", kind == "none", kind == "" && endpoint == "":
		return nil, nil
	case kind != "" && kind != "otlp":
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q, but must be otlp or none", kind)
	case endpoint != "" && !isHTTPURL(endpoint):
		// An exporter would quietly send to its default address.
		return nil, fmt.Errorf("%s must be a URL that begins with http:// or https://", endpointVariable)
	}

	protocolVariable, protocol := otlpSetting("PROTOCOL")
	switch keyword(protocol) {
	case "", "http/protobuf", "http/json":
		return otlptracehttp.New(context.Background())
	case "grpc":
		return otlptracegrpc.New(context.Background())
	}
	return nil, fmt.Errorf("%s is %q, but must be http/protobuf, http/json or grpc", protocolVariable, protocol)
}

// otlpSetting reads the variable for traces, or else the one for all signals.
func otlpSetting(name string) (variable, value string) {
	for _, variable = range []string{"OTEL_EXPORTER_OTLP_TRACES_" + name, "OTEL_EXPORTER_OTLP_" + name} {
		if value = strings.TrimSpace(os.Getenv(variable)); value != "" {
			break
		}
	}
	return variable, value
}

func keyword(value string) string { return strings.ToLower(strings.TrimSpace(value)) }

func isHTTPURL(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}
