// Package bench measures the real binary from outside. Run it with make bench.
package bench

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"launchpad/internal/dialect/dialecttest"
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

func timesLarger(n int) [][]byte {
	return turns(dialecttest.Turn.Messages, func(t *dialecttest.Turn) { t.Rounds, t.ResultBytes = 29*n/3, 15_000 })
}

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
		{"2 MB turn", unpaced(timesLarger(13), 160)},
		{"small, not streamed", work{bodies: saying(`"What is the answer?"`, false), script: &script{}, parallel: 32, requests: 6400}},
		{"time to first byte", work{bodies: agentTurns(), script: textAnswer(5, time.Millisecond), parallel: 1, requests: 100}},
	} {
		b.Run(row.name, func(b *testing.B) { compare(b, m, row.work, row.parallel == 1, proxies...) })
	}
}

// BenchmarkFootprint is start-up, memory when idle, and peak memory under 1,000 slow agent streams.
func BenchmarkFootprint(b *testing.B) {
	m := newMock(b)
	slow := work{bodies: agentTurns(), script: textAnswer(50, 200*time.Millisecond), parallel: 1000}
	m.script.Store(slow.script)
	b.ReportMetric(0, "ns/op")
	for _, p := range withPeers(b, m) {
		b.ReportMetric(p.startUp.Seconds()*1000, p.name+"-start-ms")
		b.ReportMetric(memory(p.pid, "VmRSS"), p.name+"-idle-MiB")
		p.drive(b, slow, 1000)
		b.ReportMetric(memory(p.pid, "VmHWM"), p.name+"-peak-MiB")
	}
}

// BenchmarkShapes is CPU time for other traffic than the agent turn, unpaced, against nginx.
func BenchmarkShapes(b *testing.B) {
	m := newMock(b)
	nginx := startNginx(b, m)
	at := func(path string, w work) work { w.path = path; return w }
	image := `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"` + strings.Repeat("iVBORw0K", 50_000) + `"}}`
	toolCalls := unpaced(agentTurns(), 320)
	toolCalls.script = toolAnswer(200)
	for _, row := range []struct {
		name, config string
		work
		prepare func(*testing.B, *proxy)
	}{
		{name: "Chat client", work: at("/v1/chat/completions", unpaced(turns(dialecttest.Turn.Chat, nil), 320))},
		{name: "Responses client", work: at("/v1/responses", unpaced(turns(dialecttest.Turn.Responses, nil), 320))},
		{name: "provider", work: unpaced(turns(dialecttest.Turn.Messages, func(t *dialecttest.Turn) { t.Model = "far/engine" }), 320), prepare: func(_ *testing.B, p *proxy) {
			p.daemon.Admin(http.MethodPost, "/providers", map[string]string{"name": "far", "base_url": m.url + "/v1"})
			p.daemon.Admin(http.MethodPatch, "/clients/bench", `{"providers":["far"]}`)
			p.daemon.Admin(http.MethodPut, "/prices", `{"model":"far/engine","input_per_million":"3","output_per_million":"15"}`)
		}},
		{name: "count_tokens", work: at("/v1/messages/count_tokens", unpaced(agentTurns(), 320))},
		{name: "cache hit", config: "response_cache: {enabled: true}", work: unpaced(agentTurns(), 320)},
		{name: "five 400 KB images", config: "    vision: true", work: unpaced(saying("["+strings.Repeat(image+",", 4)+image+"]", true), 96)},
		{name: "200 KB of CJK", work: unpaced(saying(`"`+strings.Repeat("日本語のテキスト。", 7400)+`"`, true), 320)},
		{name: "200 KB of escapes", work: unpaced(saying(`"`+strings.Repeat(`\u65e5\ud83d\ude00`, 11_000)+`"`, true), 320)},
		{name: "500 short messages", work: unpaced(turns(dialecttest.Turn.Messages, func(t *dialecttest.Turn) { t.Rounds, t.ResultBytes = 250, 40 }), 320)},
		{name: "5,000 short messages", work: unpaced(turns(dialecttest.Turn.Messages, func(t *dialecttest.Turn) { t.Rounds, t.ResultBytes = 2500, 40 }), 64)},
		{name: "20 MB turn", work: work{bodies: timesLarger(130)[:1], script: textAnswer(200, 0), parallel: 4, requests: 12}},
		{name: "tool-call stream", work: toolCalls},
		{name: "2,000 chunks", work: work{bodies: agentTurns(), script: textAnswer(2000, 0), parallel: 32, requests: 64}},
		{name: "10,000 keys", work: unpaced(agentTurns(), 320), prepare: func(_ *testing.B, p *proxy) {
			for len(p.keys) < 10_000 {
				p.keys = append(p.keys, p.daemon.Admin(http.MethodPost, "/clients/bench/keys", "{}").Get("secret").String())
			}
		}},
		{name: "near a limit", work: unpaced(agentTurns(), 320), prepare: func(_ *testing.B, p *proxy) {
			p.daemon.Limit("bench", "month", "0.9") // fewer than 32 worst cases, so requests wait for holds
		}},
	} {
		b.Run(row.name, func(b *testing.B) {
			p := startLaunchpad(b, m, row.config)
			if row.prepare != nil {
				row.prepare(b, p)
			}
			compare(b, m, row.work, false, p, nginx)
			b.ReportMetric(float64(len(bytes.TrimSpace(row.bodies[0])))/1000, "KB")
		})
	}
}
