//go:build agents

package services

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

// startCollector runs the real OpenTelemetry Collector, and returns the file that it writes spans to.
func startCollector(t *testing.T, transport, address string) (file string) {
	file = filepath.Join(t.TempDir(), "spans.jsonl")
	config := fmt.Sprintf(`yaml:{receivers: {otlp: {protocols: {%s: {endpoint: %q}}}}, exporters: {file: {path: %q}},
		service: {pipelines: {traces: {receivers: [otlp], exporters: [file]}}}}`, transport, address, file)
	cmd := exec.CommandContext(t.Context(), enginetest.Program(t, "otelcol"), "--config", strings.Join(strings.Fields(config), " "))
	cmd.Stderr = t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	harness.Eventually(t, "the collector listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return file
}

// The kinds of span in OTLP.
const (
	internalSpan = iota + 1
	serverSpan
	clientSpan
)

// spansIn returns a file's spans by their kind, each in the order in which they began.
func spansIn(exported string) map[int64][]gjson.Result {
	spans := gjson.Get(exported, "..#.resourceSpans.#.scopeSpans.#.spans|@flatten:{\"deep\":true}").Array()
	slices.SortFunc(spans, func(a, b gjson.Result) int {
		return strings.Compare(a.Get("startTimeUnixNano").Str, b.Get("startTimeUnixNano").Str)
	})
	byKind := map[int64][]gjson.Result{}
	for _, span := range spans {
		byKind[span.Get("kind").Int()] = append(byKind[span.Get("kind").Int()], span)
	}
	return byKind
}

func wantAttributes(t *testing.T, span gjson.Result, want map[string]string) {
	t.Helper()
	for key, value := range want {
		if got := span.Get(fmt.Sprintf("attributes.#(key==%q).value.*", key)).String(); got != value {
			t.Errorf("%s of %s is %q, want %q", key, span.Get("name"), got, value)
		}
	}
}

func TestSpansReachARealCollector(t *testing.T) {
	for protocol, transport := range map[string]string{"http/protobuf": "http", "http/json": "http", "grpc": "grpc"} {
		t.Run(protocol, func(t *testing.T) { testSpans(t, protocol, transport) })
	}
}

func testSpans(t *testing.T, protocol, transport string) {
	const traceID, callerSpan = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
	address := harness.FreeAddress(t)
	file := startCollector(t, transport, address)
	engine := enginetest.New(t, enginetest.Options{})
	d := harness.New(t, harness.Attached(engine.URL))
	d.Env = append(d.Env, "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+address, "OTEL_EXPORTER_OTLP_PROTOCOL="+protocol, "OTEL_SERVICE_NAME=gpu-box")
	d.Launch()
	d.AwaitReady()
	key := d.Client("ci")

	engine.Queue(enginetest.Reply{Status: http.StatusServiceUnavailable, Body: `{"error":{"message":"a secret error"}}`})
	engine.Queue(enginetest.Reply{Text: []string{"a secret answer"}, Usage: &enginetest.Usage{Prompt: 100, Cached: 60, Completion: 3}})
	body := harness.Chat.Body(harness.Ask{Prompt: strings.Repeat("a secret prompt ", 30), MaxTokens: 16})
	answer := d.Do(http.MethodPost, harness.Chat.Path, key, body,
		"Traceparent", "00-"+traceID+"-"+callerSpan+"-01", "X-Request-Id", "job-7", "X-Session-Id", "one")
	receipt := d.Admin(http.MethodGet, "/requests/"+answer.Header.Get("Request-Id"), nil)
	sent := engine.Requests()
	d.Do(http.MethodPost, harness.Chat.Path, key, `{"model":"coder"}`, "Traceparent", "not one")
	d.Signal(syscall.SIGTERM) // What waits in the queue is sent before the daemon stops.
	d.Wait()

	var exported []byte
	var spans map[int64][]gjson.Result
	harness.Eventually(t, "both requests' spans", func() bool {
		exported, _ = os.ReadFile(file)
		spans = spansIn(string(exported))
		return len(spans[serverSpan]) == 2
	})
	if strings.Contains(string(exported), "secret") || !strings.Contains(string(exported), "gpu-box") || len(spans[clientSpan]) != 2 || len(spans[internalSpan]) != 1 {
		t.Fatalf("the collector has %s", exported)
	}
	request, refused, failed, answered := spans[serverSpan][0], spans[serverSpan][1], spans[clientSpan][0], spans[clientSpan][1]
	if request.Get("[traceId,parentSpanId,name]").Raw != fmt.Sprintf(`[%q,%q,"chat coder"]`, traceID, callerSpan) || receipt.Get("trace_id").Str != traceID {
		t.Errorf("the caller's trace is not continued: %s\n%s", request, receipt.Body)
	}
	for _, child := range []gjson.Result{spans[internalSpan][0], failed, answered} {
		if child.Get("parentSpanId").Str != request.Get("spanId").Str {
			t.Errorf("%s is not the request's child", child)
		}
	}
	if got := sent[len(sent)-1].Header.Get("Traceparent"); got != "00-"+traceID+"-"+answered.Get("spanId").Str+"-01" {
		t.Errorf("the engine was sent the traceparent %q", got)
	}
	used := map[string]string{
		"gen_ai.operation.name": "chat", "gen_ai.request.model": "coder", "launchpad.cost_dollars": receipt.Get("estimated_cost").Str,
		"gen_ai.usage.input_tokens": "100", "gen_ai.usage.cache_read.input_tokens": "60", "gen_ai.usage.output_tokens": "3",
	}
	wantAttributes(t, request, used)
	wantAttributes(t, answered, used)
	wantAttributes(t, request, map[string]string{
		"gen_ai.response.id": receipt.Get("id").Str, "gen_ai.conversation.id": "one", "launchpad.caller_request_id": "job-7", "launchpad.client": "ci",
	})
	wantAttributes(t, failed, map[string]string{"launchpad.outcome": "failed", "gen_ai.usage.input_tokens": ""})
	wantAttributes(t, refused, map[string]string{"error.type": "400", "launchpad.cost_dollars": ""})
}
