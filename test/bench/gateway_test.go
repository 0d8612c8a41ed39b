// Package bench measures the real binary from outside. Run it with make bench.
package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"launchpad/internal/dialect/dialecttest"
	"launchpad/internal/dialect/span"
	"launchpad/test/harness"
)

// turns makes the agent turn in several seeds, changed by edit if that is set.
func turns(render func(dialecttest.Turn) []byte, edit func(*dialecttest.Turn)) (bodies [][]byte) {
	for seed := range uint64(4) {
		turn := dialecttest.AgentTurn(seed, "coder")
		if edit != nil {
			edit(&turn)
		}
		bodies = append(bodies, render(turn))
	}
	return bodies
}

func agentTurns() [][]byte { return turns(dialecttest.Turn.Messages, nil) }

func saying(content string, stream bool) [][]byte {
	return [][]byte{fmt.Appendf(nil, `{"model":"coder","max_tokens":256,"stream":%t,"messages":[{"role":"user","content":%s}]}`, stream, content)}
}

func unpaced(bodies [][]byte, requests int) work {
	return work{bodies: bodies, script: textAnswer(200, 0), parallel: 32, requests: requests}
}

func withPeers(b *testing.B, m *mock) []*proxy {
	proxies := []*proxy{startLaunchpad(b, m, ""), startNginx(b, m)}
	if p := startLiteLLM(b, m); p != nil {
		proxies = append(proxies, p)
	}
	return proxies
}

// BenchmarkGateway is CPU time for each complete answer, but for the last, which is a latency.
func BenchmarkGateway(b *testing.B) {
	m := newMock(b)
	proxies := withPeers(b, m)
	for _, row := range []struct {
		name string
		work
	}{
		{"paced agent turn", work{bodies: agentTurns(), script: textAnswer(200, 5*time.Millisecond), parallel: 32, requests: 64}},
		{"unpaced agent turn", unpaced(agentTurns(), 640)},
		{"2 MB turn", unpaced(turns(dialecttest.Turn.Messages, func(t *dialecttest.Turn) { t.Rounds, t.ResultBytes = 137, 13_500 }), 160)},
		{"small, not streamed", work{bodies: saying(`"What is the answer?"`, false), script: &script{}, parallel: 32, requests: 6400}},
		{"time to first byte", work{bodies: agentTurns(), script: textAnswer(5, time.Millisecond), parallel: 1, requests: 100, latency: true}},
	} {
		b.Run(row.name, func(b *testing.B) { compare(b, m, row.work, 15, proxies...) })
	}
}

// sourceCode is a prompt of an agent turn's size that compresses as real ones do, which is less than a made-up turn.
func sourceCode() [][]byte {
	files, _ := filepath.Glob(filepath.Join(harness.Root(), "[em]*", "*.go"))
	var source strings.Builder
	for _, file := range files {
		source.WriteString(read(file))
	}
	return saying(`"`+string(span.Escape(source.String()[:180_000]))+`"`, true)
}

// BenchmarkFootprint is start-up, memory when idle, and peak memory under 1,000 slow streams.
// All of them are waiting for their first token at once, which is when the most is held.
func BenchmarkFootprint(b *testing.B) {
	m, slow := newMock(b), textAnswer(50, 200*time.Millisecond)
	slow.prefill = 3 * time.Second
	m.script.Store(slow)
	for name, bodies := range map[string][][]byte{"agent turns": agentTurns(), "source code": sourceCode()} {
		b.Run(name, func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(len(bodies[0]))/1000, "KB")
			for _, p := range withPeers(b, m) {
				b.ReportMetric(p.startUp.Seconds()*1000, p.name+"-start-ms")
				time.Sleep(time.Second) // until it is idle
				b.ReportMetric(memory(p.pid, "VmRSS"), p.name+"-idle-MiB")
				p.drive(b, work{bodies: bodies, parallel: 1000}, 1000)
				b.ReportMetric(memory(p.pid, "VmHWM"), p.name+"-peak-MiB")
			}
		})
	}
}
