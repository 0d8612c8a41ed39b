package bench

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"launchpad/internal/dialect/dialecttest"
)

// shape is a kind of traffic, whose requests and answers can be made so many times their usual size.
type shape struct {
	name, path, config string
	bodies             func(times int) [][]byte
	answer             func(chunks int) *script // text if nil
	prepare            func(p *proxy, m *mock, times int)
}

func agent(render func(dialecttest.Turn) []byte, model string) func(int) [][]byte {
	return func(times int) [][]byte {
		return turns(render, func(t *dialecttest.Turn) { t.Model, t.Tools, t.Rounds = model, t.Tools*times, t.Rounds*times })
	}
}

func repeating(text string, count int) func(int) [][]byte {
	return func(times int) [][]byte { return saying(`"`+strings.Repeat(text, count*times)+`"`, true) }
}

func images(times int) [][]byte {
	image := `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"` + strings.Repeat("iVBORw0K", 50_000) + `"}}`
	return saying("["+strings.Repeat(image+",", 5*times-1)+image+"]", true)
}

func shortMessages(times int) [][]byte {
	return turns(dialecttest.Turn.Messages, func(t *dialecttest.Turn) { t.Tools, t.Rounds, t.ResultBytes = t.Tools*times, 250*times, 40 })
}

var inMessages = agent(dialecttest.Turn.Messages, "coder")

var shapes = []shape{
	{name: "Messages client", bodies: inMessages},
	{name: "Chat client", path: "/v1/chat/completions", bodies: agent(dialecttest.Turn.Chat, "coder")},
	{name: "Responses client", path: "/v1/responses", bodies: agent(dialecttest.Turn.Responses, "coder")},
	{name: "provider", bodies: agent(dialecttest.Turn.Messages, "far/engine"), prepare: func(p *proxy, m *mock, _ int) {
		p.daemon.Admin(http.MethodPost, "/providers", map[string]string{"name": "far", "base_url": m.url + "/v1"})
		p.daemon.Admin(http.MethodPatch, "/clients/bench", `{"providers":["far"]}`)
		p.daemon.Admin(http.MethodPut, "/prices", `{"model":"far/engine","input_per_million":"3","output_per_million":"15"}`)
	}},
	{name: "count_tokens", path: "/v1/messages/count_tokens", bodies: inMessages},
	{name: "cache hit", config: "response_cache: {enabled: true}", bodies: inMessages},
	{name: "tool-call stream", bodies: inMessages, answer: toolAnswer},
	{name: "10,000 keys", bodies: inMessages, prepare: func(p *proxy, _ *mock, _ int) {
		for len(p.keys) < 10_000 {
			p.keys = append(p.keys, p.daemon.Admin(http.MethodPost, "/clients/bench/keys", "{}").Get("secret").String())
		}
	}},
	{name: "near a limit", bodies: inMessages, prepare: func(p *proxy, _ *mock, times int) {
		p.daemon.Limit("bench", "month", fmt.Sprintf("%de-1", 9*times)) // fewer than 32 worst cases, so requests wait for holds
	}},
	{name: "CJK", bodies: repeating("日本語のテキスト。", 7400)},
	{name: "escapes", bodies: repeating(`\u65e5\ud83d\ude00`, 11_000)},
	{name: "500 short messages", bodies: shortMessages},
	{name: "five images", config: "    vision: true", bodies: images},
}

// BenchmarkShapes is CPU time and peak memory for other traffic, unpaced, at its usual size and at ten times that.
func BenchmarkShapes(b *testing.B) {
	m := newMock(b)
	nginx := startNginx(b, m)
	for _, s := range shapes {
		for _, times := range []int{1, 10} {
			b.Run(fmt.Sprintf("%s ×%d", s.name, times), func(b *testing.B) {
				w := work{path: s.path, bodies: s.bodies(times), script: textAnswer(200*times, 0), parallel: 32, requests: max(320/times, 64)}
				if s.answer != nil {
					w.script = s.answer(200 * times)
				}
				p := startLaunchpad(b, m, s.config)
				if s.prepare != nil {
					s.prepare(p, m, times)
				}
				compare(b, m, w, 5, p, nginx)
				b.ReportMetric(float64(len(w.bodies[0]))/1000, "KB")
				b.ReportMetric(memory(p.pid, "VmHWM"), "peak-MiB")
			})
		}
	}
}
