package bench

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"launchpad/engine/enginetest"
	"launchpad/test/harness"
)

const (
	fairSlots   = 4
	fairFlood   = 100
	fairSamples = 100
	requestTime = 100 * time.Millisecond
)

// fairRig is the real binary before an engine that runs fairSlots requests at
// once, first come first served, each for requestTime.
type fairRig struct {
	*harness.Daemon
	b        *testing.B
	finished atomic.Int64

	mu    sync.Mutex
	waits []time.Duration // of the light client, from sending to the start of its work
}

func newFairRig(b *testing.B) *fairRig {
	r, slots := &fairRig{b: b}, make(chan struct{}, fairSlots)
	engine := enginetest.New(b, enginetest.Options{})
	engine.Script(func(req enginetest.Request) enginetest.Reply {
		slots <- struct{}{}
		defer func() { <-slots }()
		if sent := gjson.GetBytes(req.Body, "messages.@reverse.0.content").Int(); sent > 0 {
			r.mu.Lock()
			r.waits = append(r.waits, time.Since(time.Unix(0, sent)))
			r.mu.Unlock()
		}
		time.Sleep(requestTime)
		r.finished.Add(1)
		return enginetest.Reply{Usage: &enginetest.Usage{Prompt: 1000, Completion: 100}}
	})
	r.Daemon = harness.Start(b, harness.Attached(engine.URL)+fmt.Sprintf("    max_concurrency: %d\n", fairSlots))
	return r
}

func (r *fairRig) ask(key, text string) {
	body := fmt.Sprintf(`{"model":"coder","max_tokens":100,"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":%q}]}`, text)
	if got := r.Do(http.MethodPost, "/v1/chat/completions", key, body); got.Status != http.StatusOK {
		r.b.Errorf("got %d %s", got.Status, got.Body)
	}
}

// throughput is the requests finished each request-time while during runs.
func (r *fairRig) throughput(during func()) float64 {
	began, before := time.Now(), r.finished.Load()
	during()
	return float64(r.finished.Load()-before) / (float64(time.Since(began)) / float64(requestTime))
}

// BenchmarkFairQueue has a light client ask beside one that keeps 100 requests
// waiting. First come, first served would make it wait about 25 request-times.
func BenchmarkFairQueue(b *testing.B) {
	r := newFairRig(b)
	heavy, light := r.Client("heavy"), r.Client("light")
	var flooding sync.WaitGroup
	var done atomic.Bool
	for range fairFlood {
		flooding.Go(func() {
			for !done.Load() && !b.Failed() {
				r.ask(heavy, "flood")
			}
		})
	}
	defer flooding.Wait()
	defer done.Store(true)
	harness.Eventually(b, "the flood runs", func() bool { return r.finished.Load() >= 2*fairSlots })

	random := rand.New(rand.NewPCG(1, 2))
	for b.Loop() {
		alone := r.throughput(func() { time.Sleep(100 * requestTime) })
		shared := r.throughput(func() {
			for range fairSamples {
				time.Sleep(time.Duration(random.Int64N(int64(requestTime)))) // so that it arrives at any phase of the slots
				r.ask(light, strconv.FormatInt(time.Now().UnixNano(), 10))
			}
		})
		r.mu.Lock()
		waits := slices.Sorted(slices.Values(r.waits))
		r.mu.Unlock()
		b.ReportMetric(float64(waits[(len(waits)*99-1)/100])/float64(requestTime), "p99-wait-in-request-times")
		b.ReportMetric(shared/alone, "throughput/flood-alone")
		b.ReportMetric(shared/fairSlots, "throughput/engine-capacity")
		b.ReportMetric(0, "ns/op")
	}
}
