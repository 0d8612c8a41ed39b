//go:build drill

package drill

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"launchpad/internal/dialect/dialecttest"
	"launchpad/test/harness"
)

// faultyEngine fails one request in ten, in one of three ways. Unlike the scripted fake, it keeps no request.
func faultyEngine(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	if r.URL.Path != "/v1/chat/completions" {
		if r.URL.Path != "/health" && r.URL.Path != "/v1/models" {
			w.WriteHeader(http.StatusNotFound)
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": []any{map[string]string{"id": "engine"}}})
		return
	}
	fault := rand.N(30)
	if fault == 0 {
		http.Error(w, "oops", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for i, event := range dialecttest.Answer(8) {
		if i == 4 && fault == 1 {
			panic(http.ErrAbortHandler)
		} else if i == 4 && fault == 2 {
			event = []byte("data: {not JSON\n\n")
		}
		_, _ = w.Write(event)
		w.(http.Flusher).Flush()
	}
}

// soak sends requests of all sizes and dialects. Some clients hang up, early or late, and some read slowly.
func soak(t *testing.T, d *harness.Daemon, key string, requests int64) {
	turn := dialecttest.AgentTurn(1, "coder")
	large := map[string]string{"/v1/messages": string(turn.Messages()), "/v1/chat/completions": string(turn.Chat()), "/v1/responses": string(turn.Responses())}
	paths := []string{"/v1/messages", "/v1/chat/completions", "/v1/responses"}
	var sent atomic.Int64
	var clients sync.WaitGroup
	for worker := range uint64(48) {
		clients.Go(func() {
			for r := rand.New(rand.NewPCG(uint64(requests), worker)); sent.Add(1) <= requests; {
				path, body := paths[r.IntN(2)], request(fmt.Sprint("Hi ", r.IntN(1000)), r.IntN(2) == 0)
				switch r.IntN(20) {
				case 0, 1:
					path = paths[r.IntN(3)]
					body = large[path]
				case 2:
					body = body[:20]
				}
				manner := r.IntN(20)
				ctx, hangUp := context.WithTimeout(t.Context(), []time.Duration{time.Duration(r.IntN(5000)) * time.Microsecond, time.Minute}[min(manner, 1)])
				if resp, err := d.Open(ctx, http.MethodPost, path, key, body); err == nil {
					switch manner {
					case 1:
						hangUp()
					case 2:
						time.Sleep(20 * time.Millisecond)
					}
					harness.Read(resp)
				} else if manner != 0 {
					t.Error(err)
				}
				hangUp()
			}
		})
	}
	clients.Wait()
	d.HTTP.CloseIdleConnections()
}

type footprint struct{ heapMiB, goroutines, descriptors float64 }

func metric(text, name string) (value float64) {
	_, rest, _ := strings.Cut(text, "\n"+name+" ")
	_, _ = fmt.Sscan(rest, &value)
	return value
}

// atRest measures the daemon once its idle connections have closed. Pooled buffers
// last for two collections, so it is asked for its metrics until three have run.
func atRest(t *testing.T, d *harness.Daemon) footprint {
	scrape := func() string { return d.Do(http.MethodGet, "/metrics", harness.AdminToken, nil).Body }
	rested, first := time.Now().Add(6*time.Second), metric(scrape(), "go_gc_duration_seconds_count")
	harness.Eventually(t, "garbage is collected", func() bool {
		for range 50 {
			scrape()
		}
		return time.Now().After(rested) && metric(scrape(), "go_gc_duration_seconds_count") >= first+3
	})
	text := scrape()
	descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", d.PID()))
	// The collector's next goal tells the live heap at its last run.
	live := metric(text, "go_memstats_next_gc_bytes") / (1 + metric(text, "go_gc_gogc_percent")/100)
	return footprint{live / (1 << 20), metric(text, "go_goroutines"), float64(len(descriptors))}
}

func TestAHundredThousandMixedRequestsLeaveNothingBehind(t *testing.T) {
	engine := httptest.NewServer(http.HandlerFunc(faultyEngine))
	t.Cleanup(engine.Close)
	d := harness.Start(t, harness.Attached(engine.URL)+"    max_concurrency: 32\n")
	key := d.Client("load")
	d.Limit("load", "month", "1000")
	soak(t, d, key, 2000)
	before := atRest(t, d)
	soak(t, d, key, 100_000)
	after := atRest(t, d)
	t.Logf("before %+.1f, after %+.1f; totals %s", before, after, d.Totals("load"))
	if before.goroutines == 0 || after.heapMiB > before.heapMiB+4 || after.goroutines > before.goroutines+2 || after.descriptors > before.descriptors+2 {
		t.Error("the daemon has grown")
	}
	counterEqualsRows(t, d)
}
