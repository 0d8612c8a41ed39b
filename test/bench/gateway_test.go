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

// saying is a request with one message. Its output cap is one that clients send, and so the engine is asked for a stream.
func saying(content string, stream bool) [][]byte {
	return [][]byte{fmt.Appendf(nil, `{"model":"coder","max_tokens":4096,"stream":%t,"messages":[{"role":"user","content":%s}]}`, stream, content)}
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
// It fails if the median of a row is more times nginx's than the row's guard.
func BenchmarkGateway(b *testing.B) {
	m := newMock(b)
	proxies := withPeers(b, m)
	largeTurns := turns(dialecttest.Turn.Messages, func(t *dialecttest.Turn) {
		t.Rounds = 137
		t.ResultBytes = 13_500
	})
	for _, row := range []struct {
		name  string
		guard float64 // A guard of 0 is none.
		work  work
	}{
		{"paced agent turn", 2, work{bodies: agentTurns(), script: textAnswer(200, 5*time.Millisecond), parallel: 32, requests: 64}},
		{"unpaced agent turn", 4, unpaced(agentTurns(), 640)},
		{"2 MB turn", 4, unpaced(largeTurns, 160)},
		{"small, not streamed", 15, work{bodies: saying(`"What is the answer?"`, false), script: shortAnswer(), parallel: 32, requests: 6400}},
		{"time to first byte", 0, work{bodies: agentTurns(), script: textAnswer(5, time.Millisecond), parallel: 1, requests: 100, latency: true}},
	} {
		b.Run(row.name, func(b *testing.B) {
			ratio := compare(b, m, row.work, 15, proxies...)
			if row.guard > 0 && ratio > row.guard {
				b.Errorf("Launchpad takes %.1f times nginx's CPU, and the guard is %g", ratio, row.guard)
			}
		})
	}
}

// sourceCode is a prompt of an agent turn's size that compresses as real ones do, which is less than a made-up turn.
func sourceCode() [][]byte {
	files, _ := filepath.Glob(filepath.Join(harness.Root(), "[emq]*", "*.go"))
	var source strings.Builder
	for _, file := range files {
		source.WriteString(read(file))
	}
	return saying(`"`+string(span.Escape(source.String()[:180_000]))+`"`, true)
}

// BenchmarkFootprint is start-up, memory when idle, and peak memory under 1,000 slow streams.
// All of them are waiting for their first token at once, which is when the most is held.
// It fails if Launchpad's peak is over the guard.
func BenchmarkFootprint(b *testing.B) {
	const guardMiB = 400
	m := newMock(b)
	slow := textAnswer(50, 200*time.Millisecond)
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
				peak := memory(p.pid, "VmHWM")
				b.ReportMetric(peak, p.name+"-peak-MiB")
				if p.daemon != nil && peak > guardMiB {
					b.Errorf("1,000 streams take %.0f MiB, and the guard is %d", peak, guardMiB)
				}
			}
		})
	}
}
