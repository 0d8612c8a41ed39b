package bench

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// work is one kind of traffic.
type work struct {
	path     string   // "/v1/messages" if blank
	bodies   [][]byte // sent in turn
	script   *script
	parallel int
	requests int  // in each round
	latency  bool // the figure is the time to the first byte, and not CPU time
}

var loadClient = &http.Client{Timeout: 5 * time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 1000, DisableCompression: true}}

// drive sends so many requests, checks that each answer is whole, and returns
// the proxy's CPU time for each and the median time to the first byte of a body.
func (p *proxy) drive(b *testing.B, w work, requests int) (cpu, firstByte time.Duration) {
	var next atomic.Int64
	var clients sync.WaitGroup
	firsts := make([]time.Duration, requests)
	before := cpuTime(p.pid)
	for range w.parallel {
		clients.Go(func() {
			var answer bytes.Buffer
			for i := int(next.Add(1)) - 1; i < requests && !b.Failed(); i = int(next.Add(1)) - 1 {
				firsts[i] = p.ask(b, cmp.Or(w.path, "/v1/messages"), p.keys[i%len(p.keys)], w.bodies[i%len(w.bodies)], &answer)
			}
		})
	}
	clients.Wait()
	if b.Failed() {
		b.FailNow()
	}
	return (cpuTime(p.pid) - before) / time.Duration(requests), median(firsts)
}

func (p *proxy) ask(b *testing.B, path, key string, body []byte, answer *bytes.Buffer) (firstByte time.Duration) {
	req, _ := http.NewRequest(http.MethodPost, p.url+path, bytes.NewReader(body))
	req.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + key}, "Anthropic-Version": {"2023-06-01"}}
	began := time.Now()
	resp, err := loadClient.Do(req)
	if err != nil {
		b.Errorf("%s: %v", p.name, err)
		return 0
	}
	defer resp.Body.Close()
	var first [1]byte
	n, _ := resp.Body.Read(first[:])
	firstByte = time.Since(began)
	answer.Reset()
	answer.Write(first[:n])
	if _, err := answer.ReadFrom(resp.Body); err != nil || resp.StatusCode != http.StatusOK || !isWhole(answer.Bytes()) {
		b.Errorf("%s: status %d, %v: the answer is not whole: %s", p.name, resp.StatusCode, err, answer.Bytes()[max(0, answer.Len()-500):])
	}
	return firstByte
}

func median[T cmp.Ordered](all []T) T { return slices.Sorted(slices.Values(all))[len(all)/2] }

// compare measures Launchpad and then each peer, round by round, and reports each one's median. The machine's
// speed drifts, so the ratio to nginx, the first peer, is taken within each round. It returns the median ratio.
func compare(b *testing.B, m *mock, w work, rounds int, proxies ...*proxy) float64 {
	m.script.Store(w.script)
	figures := make([][]float64, len(proxies))
	var ratios []float64
	for round := range rounds + 1 {
		for i, p := range proxies {
			requests := w.requests
			if i > 1 { // a slow peer gets less to do
				requests = max(w.parallel, requests/50)
			}
			figure, first := p.drive(b, w, requests)
			if w.latency {
				figure = first
			}
			figures[i] = append(figures[i], figure.Seconds()*1000)
		}
		ratios = append(ratios, figures[0][round]/figures[1][round])
	}
	b.ReportMetric(0, "ns/op")
	for i, p := range proxies {
		b.ReportMetric(median(figures[i][1:]), p.name+"-ms") // the first round warms up
	}
	b.ReportMetric(median(ratios[1:]), "×nginx")
	b.ReportMetric(slices.Min(ratios[1:]), "×least")
	b.ReportMetric(slices.Max(ratios[1:]), "×most")
	return median(ratios[1:])
}
