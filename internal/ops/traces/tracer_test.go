package traces

import (
	"log/slog"
	"strings"
	"testing"
)

func TestTheEnvironmentTurnsTracesOnOrNamesItsMistake(t *testing.T) {
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1 "
	for variables, want := range map[string]string{
		"OTEL_SERVICE_NAME=box": "off",
		endpoint:                "on",
		endpoint + "OTEL_EXPORTER_OTLP_PROTOCOL=grpc":           "on",
		endpoint + "OTEL_SDK_DISABLED=TRUE":                     "off",
		endpoint + "OTEL_TRACES_EXPORTER=none":                  "off",
		endpoint + "OTEL_TRACES_EXPORTER=zipkin":                "OTEL_TRACES_EXPORTER",
		endpoint + "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=thrift":  "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL",
		endpoint + "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=host:43": "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT must be a URL",
	} {
		t.Run(variables, func(t *testing.T) {
			for variable := range strings.FieldsSeq(variables) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			tracer := Open("test", slog.New(slog.DiscardHandler))
			defer tracer.Close()
			got := "off"
			if err := tracer.Err(); err != nil {
				got = err.Error()
			} else if tracer != nil {
				got = "on"
			}
			if !strings.HasPrefix(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
