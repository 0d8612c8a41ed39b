package bench

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/engine/driver"
	"launchpad/engine/enginetest"
	"launchpad/internal/app/starter"
	"launchpad/internal/dialect/dialecttest"
	"launchpad/test/harness"
)

// opening is a new conversation's first request in Claude Code's shape: a billing
// block of its own, instructions and tools that never change, a prompt, and then its environment.
func opening(n int) string {
	turn := gjson.ParseBytes(dialecttest.Turn{Tools: 6}.Messages())
	return fmt.Sprintf(`{"model":"coder","max_tokens":1,"stream":true,"tools":%s,
		"system":[{"type":"text","text":"x-anthropic-billing-header: cc_version=2.1.0.%03x; cc_entrypoint=cli;"},%s],
		"messages":[{"role":"user","content":[{"type":"text","text":"Task %d: name a colour."},%s]}]}`,
		turn.Get("tools").Raw, n*611%4096, turn.Get("system.1").Raw, n, turn.Get("messages.1.content.0").Raw)
}

func (p *proxy) firstToken(b *testing.B, body string) time.Duration {
	req, _ := http.NewRequest(http.MethodPost, p.url+"/v1/messages", strings.NewReader(body))
	req.Header.Set("X-Api-Key", p.keys[0])
	began := time.Now()
	resp, err := loadClient.Do(req)
	if err != nil {
		b.Fatal(err)
	}
	defer resp.Body.Close()
	for lines := bufio.NewScanner(resp.Body); lines.Scan(); {
		if strings.Contains(lines.Text(), "content_block_delta") {
			return time.Since(began)
		}
	}
	b.Fatalf("%s: status %d and no token", p.name, resp.StatusCode)
	return 0
}

// starterWeights is the file of the model that make run serves.
func starterWeights(b *testing.B) string {
	state := filepath.Join(harness.Root(), ".state")
	spec, err := starter.Prepare(b.Context(), state, os.Stderr)
	weights, local := driver.Weights(state, spec).Local()
	if err != nil || !local || spec.Engine != driver.LlamaCpp {
		b.Skipf("there is no starter model for llama.cpp: %v", err)
	}
	return weights
}

// BenchmarkNewConversation is the time to a new conversation's first token, with
// the real llama-server and the model that make run serves, after one earlier conversation.
func BenchmarkNewConversation(b *testing.B) {
	program := enginetest.Program(b, "llama-server")
	weights := starterWeights(b)
	d := harness.Start(b, fmt.Sprintf("models: [{name: coder, engine: llamacpp, source: %q, context_tokens: 8192}]", weights))
	through := &proxy{name: "Launchpad", url: d.URL, keys: []string{d.Client("bench")}}
	address := harness.FreeAddress(b)
	host, port, _ := net.SplitHostPort(address)
	straight := startPeer(b, "llama-server", address, "/health", exec.Command(program, "-m", weights, "-c", "8192", "--jinja", "--host", host, "--port", port))

	const rounds = 5
	var times [2][]time.Duration
	for n := range rounds + 1 {
		for i, p := range []*proxy{through, straight} {
			if took := p.firstToken(b, opening(n)); n > 0 {
				times[i] = append(times[i], took)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(times[0]).Seconds()*1000, "Launchpad-ms")
	b.ReportMetric(median(times[1]).Seconds()*1000, "straight-ms")
	b.ReportMetric(float64(median(times[1]))/float64(median(times[0])), "×sooner")
	b.ReportMetric(float64(d.Usage("bench").Fresh+d.Usage("bench").CacheRead)/(rounds+1), "prompt-tokens")
}
